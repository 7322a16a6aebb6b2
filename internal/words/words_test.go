package words

import "testing"

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Number(25512): "25500", Number(-0.00123456): "-0.00123", Number(1.5e-9): "1.5e-09", Percent(0.1234): "12%",
		Count(1, "run"): "1 run", List([]string{"a", "b", "c"}): "a, b and c",
		Shell("a=1", "; rm x", "it's", "", "a b"): `a=1 '; rm x' 'it'\''s' '' 'a b'`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShellKeepsNamesAsText(t *testing.T) {
	if got, want := Shell("a=1", "=1+1", "; rm x"), `a=1 '=1+1' '; rm x'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
