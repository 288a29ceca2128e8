"""The `new_page` fixture fails any test in which a page asks anything of another host."""

from tests.browser.driving import go_to, upload, visit
from tests.people import applicants


def test_an_upload_reaches_no_other_host_visitor_or_address(new_page, url, saved):
    owner, other = new_page(), new_page()
    visit(owner, f"{url}/data")
    upload(owner, saved(applicants().replace({"female": "confidential"}), "private.csv"))
    visit(other, url)
    for title in ("Trade-off", "Audit", "Shift", "Review", "Lessons", "Data"):
        for page in (owner, other):
            go_to(page, title)
        assert "?" not in owner.url
        assert all(secret not in other.content() for secret in ("confidential", "private.csv"))
    assert "confidential" in owner.content()
