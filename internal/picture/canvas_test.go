package picture

import (
	"image"
	"testing"
)

func TestLettersOutsideTheFontAreEscaped(t *testing.T) {
	label := newCanvas(image.Pt(1, 1), Diverging(-1, 1)).label
	if got, want := label.legible("é 'ж' 日\n"), `é 'ж' \u65e5\n`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
