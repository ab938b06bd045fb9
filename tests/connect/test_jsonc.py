import json

from hypothesis import given, settings
from hypothesis import strategies as st

from recallery.connect import jsonc

gaps = st.sampled_from(["", " ", "\n", "\r\n\t", ' // "note", }\n', "/* note, { */"])
keys = st.sampled_from(["a", "b", "//", 'q"'])
values = st.sampled_from([1, "/* , } */", [], {}, {"a": [1, "]"]}])


@st.composite
def objects(draw):
    """The text of an object, with comments anywhere, repeated keys and perhaps a trailing comma."""
    members = [
        f"{draw(gaps)}{json.dumps(key)}: {json.dumps(draw(values))}{draw(gaps)}"
        for key in draw(st.lists(keys, max_size=4))
    ]
    trailing = draw(st.sampled_from(["", ","])) if members else ""
    return f"{{{','.join(members)}{trailing}{draw(gaps)}}}"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(objects(), gaps, keys, st.none() | values)
def test_one_member_changes_and_every_comment_stays(inner, gap, key, value):
    text = f'{gap}{{"servers":{gap}{inner}, "z": 0}}{gap}'
    expected = jsonc.loads(text)
    expected["servers"].pop(key, None)
    expected["servers"] |= {} if value is None else {key: value}

    changed = jsonc.change(text, ["servers", key], value)

    assert jsonc.loads(changed) == expected
    assert changed.count("note") == text.count("note")


def test_a_file_of_comments_alone_gains_an_object():
    assert jsonc.change("// later", ["a"], 1) == '// later\n{\n  "a": 1\n}\n'
