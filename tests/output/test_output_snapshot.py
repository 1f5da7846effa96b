"""A build that compares its files with a snapshot plans the same changes as one that reads the disk."""

import os

from lhpc.compiler import Options, build, compile_project, plan_output
from lhpc.compiler.output.snapshot import prefetch_output


def test_plan_from_snapshot_equals_plan_from_disk(example, background_forks):
    options = Options(root=example, workers=2)
    build(options)
    edited, removed, emptied, converted, *_ = sorted((example / "generated").rglob("[a-z]*.py"))
    edited.write_bytes(edited.read_bytes().swapcase())
    removed.unlink()
    emptied.write_bytes(b"")
    converted.write_bytes(converted.read_bytes().replace(b"\n", b"\r\n"))
    (example / "generated/dev/stray.py").write_text("")
    compilation = compile_project(options)
    with prefetch_output(options) as get_snapshot:
        snapshot = get_snapshot()
    plan = plan_output(compilation, snapshot)
    assert snapshot.digests
    assert plan == plan_output(compilation)
    assert (len(plan.created), len(plan.changed), plan.removed) == (1, 2, ["generated/dev/stray.py"])
    build(options)
    assert plan_output(compilation).unchanged == len(compilation.files)


def test_snapshot_is_discarded_after_another_build_wrote(example, background_forks):
    options = Options(root=example, workers=2)
    build(options)

    with prefetch_output(options) as get_snapshot:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)  # The fork has finished its snapshot.
        assert build(Options(root=example, env="prod", workers=1)).plan.created
        assert get_snapshot() is None
