"""What the tests of reports share."""

NAME = "<script>document.title='run'</script> $\\x$ {{ 1 }}"
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"
COMPLAINTS = []  # of pages' scripts, which may come long after loading; see present/conftest.py


def opened(browser, path, **options):
    return loaded(browser.new_page(**options), path)


def loaded(page, path):
    """The page, which must load nothing else and log nothing."""
    events = []
    page.on("request", lambda sent: events.append(sent.url))
    page.on("pageerror", COMPLAINTS.append)
    page.on("console", COMPLAINTS.append)
    page.goto(path.as_uri())
    assert events == [path.as_uri()]
    assert not COMPLAINTS
    return page


def ready(page):
    """The page, once it has unpacked its model."""
    page.wait_for_selector("#calculator", timeout=10_000)
    return page


def table(page, label):
    """The cells of the table with this label, as a dict for each row."""
    rows = page.get_by_label(label, exact=True).locator("tr")
    head, *body = rows.evaluate_all("all => all.map(r => [...r.cells].map(c => c.textContent))")
    return [dict(zip(head, (cell.strip() for cell in row), strict=True)) for row in body]
