import pytest

from ocarina.model.dotenv_file import read_dotenv
from ocarina.model.errors import OcarinaError


@pytest.mark.parametrize(
    "saved",
    [
        "A=${HOME}#1\nB=Zoë K\n",
        "\ufeffA=${HOME}#1\r\n\r\nB=Zoë K",
        "# note\n  export A = ${HOME}#1  # note\nB = Zoë K \t\n",
        "A='${HOME}#1'\nB=\"Zoë K\" # note\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / ".env").write_bytes(saved.encode())
    assert read_dotenv(str(tmp_path / ".env")) == {"A": "${HOME}#1", "B": "Zoë K"}


@pytest.mark.parametrize(
    "line",
    [b"hunter2", b"B: hunter2", b'B="hunter2', b'B="a"hunter2', b'"B"=1', b"B=\xe9", b"B=\0"],
)
def test_a_bad_line_is_named_and_not_shown(tmp_path, line):
    (tmp_path / ".env").write_bytes(b"A=1\r\n\r\n\r\n" + line + b"\nC=3\n")
    with pytest.raises(OcarinaError, match=r"\.env, line 4: ") as caught:
        read_dotenv(str(tmp_path / ".env"))
    assert "hunter2" not in str(caught.value).replace(str(tmp_path), "")


def test_a_file_that_cannot_be_read_is_an_error(tmp_path):
    with pytest.raises(OcarinaError, match="cannot be read: Is a directory"):
        read_dotenv(str(tmp_path))
