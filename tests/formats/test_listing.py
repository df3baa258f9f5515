import json

from hypothesis import given
from hypothesis import strategies as st

from bpetok.formats import files, listing
from bpetok.limits import MAX_CODE
from bpetok.model.build import build_model

TOKENS = st.text('a"\\\n\0\x1f\x7f\x80\u07ff\u0800\u2028\uffff\U00010000 ', min_size=1, max_size=3)
NUMBERS = st.sampled_from([10**n - less for n in range(8) for less in (0, 1)] + [MAX_CODE - 1])


@given(pairs=st.lists(st.tuples(TOKENS, TOKENS), max_size=4, unique=True), numbers=st.data())
def test_rows_are_what_the_json_module_writes(pairs, numbers):
    tokens = list(dict.fromkeys(["b", *(t for pair in pairs for t in (*pair, "".join(pair)))]))
    size = {"min_size": len(tokens), "max_size": len(tokens)}
    vocabulary = dict(
        zip(tokens, numbers.draw(st.lists(NUMBERS, unique=True, **size)), strict=True)
    )
    model = build_model(vocabulary, pairs, unit="character")
    tables = [listing.vocabulary_object(model.vocabulary), listing.merge_list(model)]
    written = b"".join(files.json_text(tables, levels=2))
    assert json.loads(written) == [vocabulary, [list(pair) for pair in pairs]]
    assert written == b"".join(files.json_text([vocabulary, pairs], levels=2))
    assert listing.merge_lines(model) == "\n".join(map(" ".join, pairs)).encode()
