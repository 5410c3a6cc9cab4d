"""Each shortcut that spares work must give what the long way gives."""

from hypothesis import given, settings
from hypothesis import strategies as st

from raison_symbols import lines, parsing, tokens
from raison_symbols.extract import Extractor
from raison_symbols.languages import c_text, language_of
from raison_symbols.reader import Reader

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
C = language_of("a.c")

ROWS = [b"total += price;", b"total  +=\tprice;", b"return total;", b"}", b"", b"count_everything();"]
texts = st.lists(st.sampled_from(ROWS), max_size=7).map(b"\n".join)

TOPS = ["", "#define LIMIT 3\n", "/* Adds. */\n", "struct point { int x; };\n", "#ifdef FAST\n"]
HEADS = ["static int add(int a)\n{\n", "void run(void) {\n", "struct point *\nmake(int x)\n{\n", "int table[] = {\n"]
BODIES = ["  return a;\n", "  if (a) {\n    go();\n  }\n", "  /* { */\n", "#if A\n  a++;\n#endif\n", "\n"]
functions = st.tuples(
    st.sampled_from(TOPS),
    st.sampled_from(HEADS),
    st.lists(st.sampled_from(BODIES), max_size=3).map("".join),
    st.sampled_from(["}\n", "} /* end */\n"]),
).map(lambda parts: "".join(parts).replace("}\n", "};\n") if "table" in parts[1] else "".join(parts))

WORDS = ["a", "u", "0", "10", "(", ")", ",", ";", "'x'", '"x"', "+", "/* note */", "// note\n", " ", "\n", "\\\n"]
code = st.lists(st.sampled_from(WORDS), max_size=6).map(lambda words: " ".join(words).encode())


@quick
@given(texts, texts)
def test_lost_lines(old, new):
    assert lines.lost(old, new) == lines.distinctive(old) - lines.distinctive(new)


@quick
@given(functions)
def test_a_head_parsed_without_its_body(text):
    def described(code, start, end):
        return code.kind, code.name, code.text, code.body_span, code.parameters_span, start, end

    text, whole, row = text.encode(), [], 1
    for piece in c_text.pieces(text):
        placed = Reader(piece, C, parsing.parse(c_text.simplify(piece), C)).read()
        whole += [described(each.code, each.start + row, each.end + row) for each in placed]
        row += piece.count(b"\n")
    assert [described(s.code, s.start, s.end) for s in Extractor().outline("a.c", text).symbols] == whole


@quick
@given(code, code)
def test_what_differs_in_weight_is_not_the_same_code(old, new):
    if tokens.same_code(tokens.code(old, C), tokens.code(new, C), C):
        assert not tokens.differ_in_weight(old, new, C)
