package console

import "testing"

func TestFiguresAreNeverRoundedIntoAnUntruth(t *testing.T) {
	for _, c := range [][2]string{
		{grouped("999.999"), "999.999"},
		{grouped("-100000"), "−100,000"},
		{grouped("12345678901234567890.1234"), "12,345,678,901,234,567,890.1234"},
		{rate(999_999, 1_000_000), "99.99%"},
		{rate(1, 1_000_000), "0.01%"},
		{rate(7, 7), "100%"},
		{rate(0, 0), "–"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
