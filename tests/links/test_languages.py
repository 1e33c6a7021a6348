"""The languages other than Python, whose tests also cover the rules that all share."""

import pytest

from tests.support.linking import check, linked

CASES = {
    "typescript": (
        "use>import:tidy import>barrel:tidy barrel>file:text,tidy use>field:width key>field:width export>far:pad",
        """
        == +src/lib/text.ts @file
        export function tidy(s: string) { return s }
        == src/lib/index.ts
         export const old = 1
        +export { tidy } from "./text.js" @barrel
        == src/pad.ts
        -function pad() {}
        +export function pad() {} @far
        == src/app.ts
        +import { tidy } from "./lib" @import
         interface Options {
        +  width?: number @field
         }
         function show(s: string, options: Options) {
        +  tidy(s).slice(options.width) @use
           { const tidy = 1
        +    console.log(tidy) @shadowed
           }
         }
        +show("", { width: 1 }) @key
         show("", {})
        +export { pad } from "./pad" @export
        """,
    ),
    "jsx": (
        "tag>import:Button close>import:Button import>file:Button,default style>css:app.css tag>close close>tag",
        """
        == +Button.jsx @file
        export default function Button() { return <b /> }
        == +app.css @css
        b {}
        == app.tsx
        +import Button from "./Button" @import
         // The styles.
        +import "./app.css" @style
         const App = () => (
           <div>
        +    <Button> @tag
             <p />
        +    </Button> @close
           </div>
         )
        """,
    ),
    "commonjs": (
        "use>require:tidy require>export:tidy export>helper:tidy",
        """
        == text.js
        +const tidy = (s) => s @helper
         exports.old = 1
        +exports.tidy = tidy @export
        == app.js
        +const { tidy } = require("./text") @require
         function show(s) {
        +  return tidy(s) @use
         }
        """,
    ),
    "go": (
        "use>import:strings import>use:strings use>helper:tidy use>field:Width far>exported:Pad",
        """
        == text/tidy.go
         package text
         type Options struct {
        +    Width int @field
         }
        +func tidy(s string) string { return s } @helper
         // More.
        +func Pad() {} @exported
        == text/show.go
         package text
        +import "strings" @import
         func show(s string, o Options) {
        +    strings.Repeat(tidy(s), o.Width) @use
         }
        == main.go
         package main
         import "example.com/app/text"
         func main() {
        +    text.Pad() @far
             tidy := 1
        +    println(tidy) @local
         }
        """,
    ),
    "go signature": (
        "call>parameter:show parameter>call:show",
        """
        == a.go
         package a
        -func show(s string) {
        +func show(s string, width int) { @parameter
         }
         func main() {
        -    show("")
        +    show("", 1) @call
         }
        """,
    ),
    "rust": (
        "mod>file:text use>mod:text use>file:tidy call>use:tidy call>variant:Wide write>trait:write_all write>let:out",
        """
        == +src/text.rs @file
        pub fn tidy(s: &str) -> &str { s }
        == src/lib.rs
        +mod text; @mod
         pub enum Kind {
        +    Wide, @variant
         }
        == src/show.rs
        +use crate::text::tidy; @use
         use crate::Kind;
        +use std::io::Write; @trait
         fn show(s: &str) {
        +    println!("{} {:?}", tidy(s), Kind::Wide); @call
             let s = 1;
        +    let mut out = Vec::new(); @let
             let t = 2;
        +    out.write_all(b""); @write
         }
        """,
    ),
    "java": (
        "use>import:List use>file:Text,tidy use>field:width override>method:size",
        """
        == +src/app/Text.java @file
        package app;
        class Text { static String tidy(String s) { return s; } }
        == src/app/Shape.java
         package app;
         interface Shape {
        +    default int size() { return 0; } @method
         }
        == src/app/Box.java
         package app;
        +import java.util.List; @import
         class Box implements Shape {
        +    int width; @field
             int width() { return 0; }
             void show(String s) {
        +        List.of(Text.tidy(s), width); @use
             }
        +    @Override public int size() { return 1; } @override
         }
        """,
    ),
    "c": (
        "include>header:text.h use>include:tidy use>header:tidy use>body:tidy max>limits:INT_MAX max>field:width",
        """
        == +include/text.h @header
        char *tidy(char *s);
        == text.c
         int old;
        +char *tidy(char *s) { return s; } @body
        == app.c
        +#include "text.h" @include
         #include <stdio.h>
        +#include <limits.h> @limits
         struct box {
        +    int width; @field
         };
         void show(char *s, struct box *box) {
             puts(s);
        +    puts(tidy(s)); @use
             puts(s);
        +    box->width = INT_MAX; @max
         }
        """,
    ),
    "c prototype": (
        "use>prototype:later if>endif endif>if",
        """
        == a.c
        +static void later(void); @prototype
         void first(void) {
        +    later(); @use
         }
        +#ifdef LATER @if
         static void later(void) {}
        +#endif @endif
        """,
    ),
    "c++": (
        "body>method:grow body>field:width_ call>method:grow call>body:grow",
        """
        == box.hpp
         namespace app {
         class APP_API Box {
             void grow();
        +    void grow(int by); @method
             int height_;
        +    int width_; @field
         };
         }
        == box.cpp
         #include "box.hpp"
        +void app::Box::grow(int by) { width_ += by; } @body
         void show(app::Box &box) {
        +    box.grow(1); @call
         }
        """,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_links(name):
    check(*CASES[name])


@pytest.mark.parametrize(
    ("path", "before", "after", "scope"),
    [
        ("a.ts", "class Box { grow() {", "} }", "Box.grow"),
        ("a.js", "const grow = () => { [].map(() => {", "}) }", "grow"),
        ("a.go", "package a; func (b *Box[T]) Grow() {", "}", "Box.Grow"),
        ("a.rs", "impl<T> Grow for Box<T> { fn grow(&self) {", "} }", "Box.grow"),
        ("A.java", "class Box { void grow() {", "} }", "Box.grow"),
        ("a.c", "static char *grow(void) {", "}", "grow"),
        ("a.cpp", "void Box::grow() {", "}", "Box.grow"),
    ],
)
def test_scope(path, before, after, scope):
    assert linked(f"== {path}\n {before}\n+work(); @a\n {after}").scopes == {"a": scope}


@pytest.mark.parametrize("junk", ["$ ? " * 200, "#" + "x" * 6000, "\0", "# x\n " * 300_000], ids=range(4))
def test_a_file_that_is_not_source_has_no_links(junk):
    diff = "== a.py\n+import re @import\n pass\n+re.compile @use\n {}"
    check("use>import:re", diff.format(""))
    check("", diff.format(junk))


def test_deep_nesting_is_read():
    check("use>name:x", "== a.js\n+let x; @name\n" + " [\n" * 5000 + "+x @use\n" + " ]\n" * 5000)
