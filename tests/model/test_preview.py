import pytest

from fanlane.model.errors import UsageError
from fanlane.model.preview import checked_page, checked_pages


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("settings", "/settings"),
        ("./a/b", "/a/b"),
        ("\ufeff '/über uns' \r\n", "/über uns"),
        ("http://localhost:5173", "/"),
        ("localhost:3000/#/cart?step=2", "/#/cart?step=2"),
        ("http://[::1]:8000?next=https://example.test", "/?next=https://example.test"),
        ("@example.test", "/@example.test"),
    ],
)
def test_a_page_as_people_paste_it(typed, path):
    assert checked_page(typed) == path


@pytest.mark.parametrize(
    "typed",
    [
        " ",
        "/a\n/b",
        "https://example.test/",
        "//example.test",
        "http://localhost.example.test",
        "file:///etc",
        "myapp.test:3000/cart",
    ],
)
def test_what_is_no_page_of_the_app_is_refused(typed):
    with pytest.raises(UsageError, match="such as /settings"):
        checked_page(typed)


def test_pages_are_few_and_each_is_taken_once():
    assert checked_pages([]) == ("/",)
    assert checked_pages(["a", "/a", "/b"]) == ("/a", "/b")
    with pytest.raises(UsageError, match="at most 10"):
        checked_pages(map(str, range(11)))


@pytest.mark.parametrize(
    ("typed", "pages"),
    [
        *(
            (typed, ("/", "/cart"))
            for typed in ("/ /cart", "/,/cart", "/,cart", " /, cart,", "/\r\n/cart\r\n", '"/", "/cart"')
        ),
        ("http://localhost:5173 localhost:5173/cart", ("/", "/cart")),
        ("/search?tags=a,b /über uns", ("/search?tags=a,b", "/über uns")),
    ],
)
def test_a_list_of_pages_as_people_type_it(typed, pages):
    assert checked_pages([typed]) == checked_pages(pages) == pages
