"""The memory of shape keys, of which a language server creates one for each edit of a query."""

import tracemalloc

from lhpc.compiler.analysis.sharing.text_shapes import MAX_SHARED_KEY_COUNT, TextShape


def test_equal_keys_are_one_object():
    assert TextShape("SELECT price FROM orders").key is TextShape("SELECT total FROM invoices").key


def test_keys_of_discarded_shapes_are_freed():
    shape_count = 10 * MAX_SHARED_KEY_COUNT
    indentation_length = 2000
    tracemalloc.start()
    try:
        for index in range(shape_count):
            operators = f"{index:016b}".replace("0", " + price").replace("1", " - price")
            assert len(TextShape(" " * indentation_length + "SELECT" + operators).key) > indentation_length
        retained_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert retained_bytes < shape_count * indentation_length / 4
