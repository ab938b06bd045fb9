import pytest


@pytest.mark.parametrize(
    "text",
    [
        "Use List<String> when a < b",
        "Map<String, List<Object>> and Box<B> and Vec<u8>, if a<b and c>d",
        "  spaces, AT&amp;T and\r\nline ends  ",
        "run `<b>bold</b>` or ``<i>`x`</i>``",
        "```html\n<div class='a'>\n\n&amp;</div>\n```",
        "~~~\n<p>never closed</p>",
        "git commit -m <title> <body>, then wrap it in a <div>",
        "#include <time.h>\n#include <map>",
        "<book><title>Dune</title></book>",
        "<Button onClick={go}>Go</Button>",
        "I <3 you -> a <-- b <!-- open",
        "see <https://example.com/a?b=1>",
    ],
)
def test_text_without_real_html_comes_back_unchanged(intake, text):
    cleaned = intake.clean(text)
    assert (cleaned.text, cleaned.html_stripped) == (text, False)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<p>Hello <b>world</b></p>", "Hello world"),
        ("<P>one</P>\n  <P>two<BR>three</P>", "one\ntwo\nthree"),
        ("<ul><li>tea<li>milk</ul>", "tea\nmilk"),
        ("<table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>", "a b\nc"),
        ("un<i>believ</i>able <b>a</b> <b>b</b>", "unbelievable a b"),
        ("<b>Tom &amp; Jerry&nbsp;&#233;</b> ?a=1&copy=2", "Tom & Jerry é ?a=1&copy=2"),
        ("a<script>if (1<2) alert('<b>')</script> b<style>p{}</style><!-- c -->", "a b"),
        ("<ScRiPt>alert(1)</sCrIpT>hi <img src=x onerror=alert(1)>", "hi"),
        ("<a href=\"/x?a>b\" title='<'>link</a>", "link"),
        ("<b>Use</b> List<String> and `<i>&amp;</i>`", "Use List<String> and `<i>&amp;</i>`"),
        ("<!DOCTYPE html><html><body><p>x<o:p></o:p></p></body></html>", "x"),
        ("<p>Write &lt;b&gt;x&lt;/b&gt; for bold</p>", "Write `<b>x</b>` for bold"),
        ("<p> </p>", ""),
    ],
)
def test_html_is_stripped_and_boundaries_are_kept(intake, text, plain):
    cleaned = intake.clean(text)
    assert (cleaned.text, cleaned.html_stripped) == (plain, True)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("ana<span></span>@exam<b>ple</b>.com", "[EMAIL]"),
        ("<p>ana&#64;example&#46;com</p>", "[EMAIL]"),
        ('<a href="mailto:ana@example.com">write</a>', "write"),
        ("<b>4111</b>&nbsp;1111 <!-- x -->1111 1111", "[CARD]"),
        ("<b>Phone</b><span>415-555-2671</span>", "Phone[PHONE]"),
    ],
)
def test_markup_hides_nothing_from_redaction(intake, text, plain):
    assert intake.clean(text).text == plain
