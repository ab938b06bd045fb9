from benchmarks import kills


def test_a_killed_process_loses_nothing_and_leaves_nothing_half_stored():
    tally = kills.run(10)

    assert {
        kind: (counts["kills"], counts["lost"], counts["partial"]) for kind, counts in tally.items()
    } == dict.fromkeys(("store", "ingest", "import", "migration", "re-embedding"), (2, 0, 0))
    assert tally["store"]["acknowledged"] > 0
