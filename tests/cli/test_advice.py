import pytest

from bpetok.cli.advice import in_flags

FLAGS = {"--to", "--field", "--end-of-word", "--pretokenizer", "--vocab-size", "--keep-case"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('Save it with format="bpetok", then', "Save it with --to bpetok, then"),
        ('It needs end_of_word="</w>".', "It needs --end-of-word '</w>'."),
        ("pass pretokenizer='gpt2', ignore_case=False.", "pass --pretokenizer gpt2, --keep-case."),
        ("pass end_of_word=''.", "pass --end-of-word ''."),
        ("Choose one with field= (found: none).", "Choose one with --field (found: none)."),
        (
            "vocab_size is 9. Try vocab_size=30,000: so",
            "--vocab-size is 9. Try --vocab-size 30000: so",
        ),
    ],
)
def test_advice_is_put_as_it_is_typed(message, expected):
    assert in_flags(message, FLAGS) == expected


@pytest.mark.parametrize(
    "message",
    [
        'Give encoding="utf-16", which is no flag here.',
        'The token "a field=x b" is unknown.',
        'Call replace(unit="byte", pretokenizer="none") first.',
        "vocab_size.txt and data/field=a are files.",
        "Pass pretokenizer=Pattern('a') or pretokenizer=tokenizer.pretokenizer.",
    ],
)
def test_what_is_no_flag_of_the_command_stays(message):
    assert in_flags(message, FLAGS) == message
