"""Jobs declared in YAML: `jobs:` (see `registered`) and `jobList:` (see `job_list`)."""

from ocarina.kinds import Source
from ocarina.model.chord import Chord


def read(source: Source) -> list[Chord]:
    from ocarina.kinds.yaml_jobs import elsewhere, recognising

    start = recognising.start_of(source)
    chords = []
    if recognising.mentions_jobs(start):
        from ocarina.kinds.yaml_jobs.reading import read_file

        chords = read_file(source, start)
    if source.name == elsewhere.NAME:
        chords += elsewhere.troubles(source, start)
    return chords
