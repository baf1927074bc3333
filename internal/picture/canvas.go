package picture

import (
	"image"
	"strconv"
	"strings"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
)

// canvas is a white picture being drawn.
type canvas struct {
	*image.Paletted
	scale               Scale
	title, label, small style
	hasNonFinite        bool
}

type style struct {
	face xfont.Face
	ink  int // the position of its grey in the palette
}

func newCanvas(size image.Point, scale Scale) *canvas {
	fonts := font.NewCache(liberation.Collection())
	newStyle := func(pixels font.Length, weight xfont.Weight, ink int) style {
		face := fonts.Lookup(font.Font{Typeface: "Liberation", Variant: "Sans", Weight: weight}, pixels)
		return style{face.FontFace(72), ink}
	}
	return &canvas{
		Paletted: image.NewPaletted(image.Rectangle{Max: size}, scale.palette()),
		scale:    scale,
		title:    newStyle(17, xfont.WeightBold, greys-1),
		label:    newStyle(14, xfont.WeightNormal, greys-1),
		small:    newStyle(12, xfont.WeightNormal, greys*3/4),
	}
}

func (s style) width(text string) int { return xfont.MeasureString(s.face, text).Ceil() }

// legible escapes the letters that the font lacks, which would all be drawn as the same box.
func (s style) legible(text string) string {
	var shown strings.Builder
	for _, letter := range text {
		if _, found := s.face.GlyphAdvance(letter); found {
			shown.WriteRune(letter)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(letter), "'"))
		}
	}
	return shown.String()
}

// text writes a line whose top left is at. If it is wider than width, it loses its middle.
func (c *canvas) text(s style, text string, at image.Point, width int) {
	text = s.legible(text)
	letters := []rune(text)
	for kept := min(len(letters)/2, width); kept > 0 && s.width(text) > width; kept-- {
		text = string(letters[:kept]) + "…" + string(letters[len(letters)-kept+1:])
	}
	line := image.NewAlpha(image.Rect(at.X, at.Y, at.X+width, at.Y+lineHeight).Intersect(c.Rect))
	drawer := xfont.Drawer{Dst: line, Src: image.Opaque, Face: s.face, Dot: fixed.P(at.X, at.Y+lineHeight-gap)}
	drawer.DrawString(text)
	for i, cover := range line.Pix {
		if cover > 0 {
			c.SetColorIndex(line.Rect.Min.X+i%line.Stride, line.Rect.Min.Y+i/line.Stride, uint8((int(cover)*s.ink+127)/255))
		}
	}
}
