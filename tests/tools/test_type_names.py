"""The check for types that share a name."""

from checks.type_names import clashes


def within(namespace, text):
    return f"namespace {namespace}{{\n{text}\n}}  // namespace\n"


def test_two_definitions_clash_whatever_their_kind():
    texts = {
        "a.h": within("freshet ", "enum class Change : uint8_t { kAdd };"),
        "b.cc": within("freshet ", within("", "") + "class Change final : public Base {\n};"),
    }
    assert clashes(texts) == ["freshet::Change is defined in a.h and b.cc"]


def test_declarations_members_and_other_namespaces_do_not():
    texts = {
        "a.h": within("freshet ", "struct Change {\n};"),
        "b.h": within("freshet ", "struct Change;\nclass Log {\n  struct Change {};\n};"),
        "c.h": within("freshet::pg ", "struct Change {};"),
        "d.cc": within("freshet ", within("", "struct Change {};")),
        "e.cc": within("freshet ", within("", "struct Change {};")),
    }
    assert clashes(texts) == []
