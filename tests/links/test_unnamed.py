"""Needs that no import of the name itself leads to."""

import pytest

from tests.support.linking import check

CASES = {
    "python": (
        "star>tidy:tidy parse>sub:urllib.parse lazy>cache:CACHE test>fixture:client made>init:Box",
        """
        == text.py
         import os
        +def tidy(): pass @tidy
        == conftest.py
         import pytest
        +@pytest.fixture
        +def client(): pass @fixture
        == test_app.py
         from text import *
        +import urllib.parse @sub
         import urllib.request
        +CACHE = None @cache
         class Box:
        +    def __init__(self, size): pass @init
             def fill(self):
        +        global CACHE
        +        CACHE = CACHE or 1 @lazy
                 pass
        +tidy() @star
         pass
        +urllib.parse.quote("") @parse
         pass
        +Box(1) @made
         pass
        +def test_it(client): pass @test
         pass
        +def other(client): pass @plain
        """,
    ),
    "rust": (
        "use>import:tidy import>file:tidy import>mod:text mod>file:text far>pub:pad",
        """
        == +src/text.rs @file
        pub fn tidy() {}
        == src/old.rs
        -fn pad() {}
        +pub fn pad() {} @pub
        == src/main.rs
        +mod text; @mod
         mod old;
        +use text::tidy; @import
         fn main() {
        +    tidy(); @use
             work();
        +    old::pad(); @far
         }
        """,
    ),
    "java": (
        "made>file:Text far>public:pad",
        """
        == +util/Text.java @file
        package util;
        public class Text {}
        == util/Old.java
         package util;
         public class Old {
        -  private static void pad() {}
        +  public static void pad() {} @public
         }
        == App.java
         import util.*;
         class App { void run() {
        +  new Text(); @made
           work();
        +  Old.pad(); @far
         } }
        """,
    ),
    "c++": (
        "call>head:tidy call>body:tidy read>head:limit read>value:limit bare>using:string",
        """
        == text.hpp
         namespace text {
        +int tidy();
        +extern int limit; @head
         }
        == text.cpp
         namespace text {
        +int tidy() { return 1; } @body
         int old;
        +int limit = 3; @value
         }
        == main.cpp
        +using std::string; @using
         int main() {
        +  text::tidy(); @call
           work();
        +  work(text::limit); @read
           work();
        +  string word; @bare
           int limit;
        +  work(limit); @local
         }
        """,
    ),
}


@pytest.mark.parametrize("language", CASES)
def test_links(language):
    check(*CASES[language])
