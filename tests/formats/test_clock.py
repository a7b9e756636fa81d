from voxtrace.formats.clock import clock


def test_rounding_carries_into_minutes_and_hours():
    assert [clock(0), clock(245), clock(3599.6)] == ["0:00", "4:05", "1:00:00"]
    assert [clock(59.96, 1), clock(3661.05, 2)] == ["1:00.0", "1:01:01.05"]
