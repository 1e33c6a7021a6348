import pytest

from tests.support.linking import check, linked


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_call_needs_its_import_which_needs_the_helper(ending):
    diff = """
        == app.py
         # é 🙂
        +from text import tidy @import
         def show(s):
        -    return s
        +    return tidy(s) @call
        == text.py
        +import re @re
         import os
        +def tidy(s): @tidy
        +    return re.sub(" +", " ", s)
        """
    check("call>import:tidy import>tidy:tidy tidy>re:re", diff, ending)


def test_what_the_base_defines_is_no_need():
    diff = """
        == a.py
        -from os import sep
        +from os import sep, linesep @import

         def f(x):
        -    y = 1
        +    y = 2 @set
             x += 1
        +    print(sep, x, y) @use
        """
    check("", diff)


def test_locals_and_parameters_stay_in_their_function():
    diff = """
        == a.py
         size = 0
        -def f():
        +def f(limit=1): @parameter
             pass
        +    size = 2 @local
             pass
        +    return size + limit @use
         def g(limit):
             pass
        +    return size + limit @other
        """
    check("use>parameter:limit use>local:size", diff)


def test_members_and_keywords():
    diff = """
        == a.py
         class Session:
        -    def __init__(self, **more):
        +    def __init__(self, retries=0, **more): @parameter
                 self.headers = {}
        +        self.pool = [] @field
             def send(self):
                 self.headers.get("a")
        +        return self.pool @self
        +    def get(self): pass
        == b.py
         from a import Session
        +session = Session(retries=3) @keyword
         pass
        +print(session.pool) @outside
         def f(options):
        +    options.get("b") @dict
        """
    check("self>field:pool outside>field:pool outside>keyword:session keyword>parameter:retries", diff)


def test_new_package_through_a_re_export():
    diff = """
        == +src/pkg/sub/__init__.py @init
        from .impl import *
        == +src/pkg/sub/impl.py @impl
        def work(): pass
        == +src/pkg/json.py @json
        def loads(): pass
        == src/pkg/main.py
        +import pkg.sub @import
         pass
        +pkg.sub.work() @call
         pass
        +from json import loads @standard
        """
    check("init>impl:impl import>init:sub call>import:pkg,pkg.sub call>impl:work", diff)


def test_names_in_strings():
    diff = """
        == a.py
        +class Pool: pass @class
         pass
        +def f(x: list["Pool"]): pass @type
         pass
        +def g(x: Literal["Pool"]): return "Pool" @text
         pass
        +__all__ = ["Pool"] @all
        """
    check("type>class:Pool all>class:Pool", diff)


def test_a_removal_needs_the_removal_of_its_uses():
    diff = """
        == -old.py @file
        def helper(): pass
        == a.py
        -from old import helper @import
         def f():
        -    helper() @use
             pass
        """
    check("file>import:helper,old import>use:helper", diff)


def test_a_moved_definition_is_not_lost():
    diff = """
        == a.py
        +from b import f @import
         pass
        -def f(): pass @gone
        == +b.py @file
        def f(): pass
        """
    check("gone>import:f import>file:b,f", diff)


def test_a_rename_goes_with_its_imports():
    diff = """
        == old.py > new.py @rename
         def f(): pass
        == a.py
        -from old import f
        +from new import f @import
        """
    check("import>rename:new rename>import:old", diff)


def test_halves_of_a_statement():
    diff = """
        == a.py
         def f():
        -    if ready:
        +    try: @try
                 work()
        +    except OSError: @except
        +        pass
             pass
        -    total = sum(
        +    total = max(sum( @open
                 1,
        +        2, @inside
                 3,
        -    )
        +    )) @close
             if total:
        +        first() @one
                 second()
        +    else: @else
        +        third()
        """
    check("try>except except>try open>inside inside>open inside>close close>inside", diff)


def test_hunks_of_a_function_that_the_diff_took_for_another():
    diff = """
        == a.py
        -def first():
        -    one()
        +def second(): @head
        +    two()

        -def second():
        -    two()
        +    three() @tail
        """
    check("head>tail tail>head:second", diff)


def test_a_forward_reference_needs_postponed_annotations():
    diff = """
        == a.py
        +from __future__ import annotations @future
         class A:
        +    def one(self) -> A: pass @forward
             pass
        +    def two(self) -> int: pass @plain
        """
    check("forward>future:annotations", diff)


def test_scopes():
    diff = """
        == a.py
        +import os @top
         class Session:
        +    limit = 1 @class
             def send(self):
        -        pass @removed
                 pass
        +        return [x for x in ()] @last

        +    def close(self): @whole
        +        pass
         pass
        """
    send = "Session.send"
    assert linked(diff).scopes == {"class": "Session", "removed": send, "last": send, "whole": "Session.close"}
