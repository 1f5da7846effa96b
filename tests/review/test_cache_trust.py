"""A review ignores a cache that may have come with the change."""

import os

import pytest
from lhpc.compiler.review.baseline.cache_trust import is_cache_trusted
from lhpc.compiler.session.sources import SourceDatabase

GATE = ("diff", "--env", "prod", "--against", "HEAD", "--fail-on", "duplicates")


@pytest.fixture
def forged_checkout(checkout, run):
    """A renamed flow, and a cache that has the flowgroup without the rename under the digest of the edited file."""
    path = checkout.root / "pipelines/orders.yaml"
    old_content = path.read_bytes()
    checkout.edit("orders", "write_orders", "write_all_orders")
    read_bytes = SourceDatabase.read_bytes

    def read_old_content(sources, file, *arguments):
        content = read_bytes(sources, file, *arguments)
        return old_content if file == "pipelines/orders.yaml" else content

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SourceDatabase, "read_bytes", read_old_content)
        run(checkout.root, *GATE)
    assert run(checkout.root, *GATE).exit_code == 0, "the forged entry hides the rename while the cache is trusted"
    return checkout


def test_tracked_cache_is_neither_read_nor_written(forged_checkout, run):
    forged_checkout.git("add", "--force", "data/.lhpc")
    result = run(forged_checkout.root, *GATE)
    assert result.exit_code == 1 and "Renames flow" in result.stdout
    assert forged_checkout.git("diff", "--name-only") == "data/pipelines/orders.yaml"


def test_linked_cache_is_not_read(forged_checkout, run):
    (forged_checkout.root / ".lhpc").rename(forged_checkout.root / "state")
    os.symlink("state", forged_checkout.root / ".lhpc")
    result = run(forged_checkout.root, *GATE)
    assert result.exit_code == 1 and "Renames flow" in result.stdout


def test_committed_cache_is_not_trusted_after_its_removal_from_the_index(checkout):
    checkout.edit(".lhpc/nested/cache.bin", None, "content")
    assert is_cache_trusted(checkout.root, checkout.repository)
    checkout.commit()
    checkout.git("rm", "-r", "--cached", "data/.lhpc")
    assert not is_cache_trusted(checkout.root, checkout.repository)


def test_cache_that_is_tracked_under_an_alias_is_not_trusted(checkout):
    checkout.edit(".LHPC/cache.bin", None, "content")
    checkout.commit()
    if not (checkout.root / ".lhpc").exists():
        # The link has the effect of a file system that ignores letter case.
        (checkout.root / ".LHPC").rename(checkout.root / ".lhpc")
        os.symlink(".lhpc", checkout.root / ".LHPC")
    assert not is_cache_trusted(checkout.root, checkout.repository)


def test_cache_in_a_submodule_is_not_trusted(checkout):
    checkout.git("clone", "-q", ".", "data/.lhpc")
    checkout.commit()
    assert not is_cache_trusted(checkout.root, checkout.repository)


def test_cache_outside_a_repository_is_not_trusted(checkout):
    assert not is_cache_trusted(checkout.root, None)
