import pytest

from fanlane.compare.building import unbuilt, watched

PYTHON = "pyproject.toml src/shop/__init__.py src/shop/cart.py src/shop/new.py tests/test_cart.py docs/conf.py"
WORKSPACE = (
    "package.json a/package.json a/src/x.ts a/src/y.ts a/test/x.test.ts a/vitest.config.ts b/package.json b/z.ts"
)


@pytest.mark.parametrize(
    ("files", "changed", "read", "missed"),
    [
        (PYTHON, "src/shop/new.py", "src/shop/__init__.py", ""),
        (PYTHON, "src/shop/cart.py tests/test_cart.py", "tests/test_cart.py", "src/shop/cart.py"),
        (PYTHON + " examples/a/__init__.py", "src/shop/cart.py examples/a/__init__.py", "src/shop/cart.py", ""),
        (PYTHON + " examples/a/__init__.py", "examples/a/__init__.py", "src/shop/cart.py", "examples/a/__init__.py"),
        (PYTHON + " static/app.js", "src/shop/cart.py static/app.js", "src/shop/cart.py", ""),
        (PYTHON + " web/package.json web/app.js", "src/shop/cart.py web/app.js", "src/shop/cart.py", "web/app.js"),
        (PYTHON, "pyproject.toml", "", ""),
        (PYTHON + " jobs/a.py", "jobs/a.py tests/test_cart.py", "src/shop/cart.py tests/test_cart.py", "jobs/a.py"),
        (PYTHON + " jobs/a.py jobs/b/c.py", "jobs/b/c.py", "jobs/a.py", ""),
        (PYTHON + " migrations/a.py", "migrations/a.py src/shop/cart.py", "src/shop/cart.py", ""),
        (WORKSPACE, "a/src/y.ts b/z.ts", "a/src/x.ts", "b/z.ts"),
        (WORKSPACE, "a/src/y.ts", "a/test/x.test.ts a/vitest.config.ts", "a/src/y.ts"),
        ("Makefile a.c b.c b.h win32.c", "a.c b.c b.h win32.c", "a.c", "b.c"),
        ("go.mod a.go b.go sub/c.go", "b.go sub/c.go", "a.go", "sub/c.go"),
        ("Cargo.toml src/lib.rs cli/Cargo.toml cli/src/main.rs", "cli/src/main.rs", "src/lib.rs", "cli/src/main.rs"),
    ],
)
def test_a_changed_file_is_unbuilt_if_nothing_of_its_package_was_read(files, changed, read, missed):
    assert unbuilt(watched(changed.split(), set(files.split())), read.split()) == tuple(missed.split())


@pytest.mark.parametrize(("test", "missed"), [(b"import shop", ("billing/core.py",)), (b"import billing", ())])
def test_a_package_that_only_the_search_for_tests_imports_is_not_tested(test, missed):
    files = {"shop/__init__.py": b"", "billing/__init__.py": b"", "billing/core.py": b"", "test_a.py": test}
    sources = watched(["billing/core.py"], files, files.__getitem__)
    assert unbuilt(sources, files.keys() - {"billing/core.py"}) == missed
