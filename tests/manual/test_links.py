from urllib.parse import unquote, urlsplit

import pytest

from tests.manual.pages import PAGES, README, anchors, links


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    dead = []
    for link in map(urlsplit, links(page)):
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and link.fragment not in anchors(target)):
            dead.append(link.geturl())
    assert dead == []


def test_the_readme_lists_every_page():
    listed = {README.parent / link for link in links(README, "The manual")}
    assert set(PAGES) - listed == {README}
