// Package picture draws labelled grids of heat maps with a legend.
package picture

import (
	"image"
	"strconv"
)

// Panel is one heat map.
type Panel struct {
	Caption string
	Size    image.Point
	// At returns the value at a place, from (0, 0) at the top left to below (1, 1), and whether there is one.
	At func(x, y float64) (float64, bool)
}

// Cell is a row of panels under a label.
type Cell struct {
	Label  string
	Panels []Panel
}

// Grid is cells under a title, with the legend of their scale below.
type Grid struct {
	Title string
	Cells []Cell
	// Across is the number of cells side by side.
	Across int
	Scale  Scale
}

// Distances, in pixels.
const (
	margin           = 16
	gap              = 6
	panelGap         = 12
	lineHeight       = 20
	barWidth         = 240
	legendLabelWidth = 110
	barHeight        = 12
	legendSpace      = barHeight + lineHeight
)

// Draw returns the picture. Grids with the same sizes of panels and the same lines of text give the same size.
func (g Grid) Draw() *image.Paletted {
	var cell image.Point
	for _, c := range g.Cells {
		size := c.size()
		cell = image.Pt(max(cell.X, size.X, barWidth), max(cell.Y, size.Y))
	}
	if g.Scale.Label != "" {
		cell.X = max(cell.X, barWidth+legendLabelWidth)
	}
	across, top := max(min(g.Across, len(g.Cells)), 1), margin
	if g.Title != "" {
		top += lineHeight + 2*gap
	}
	pitch := cell.Add(image.Pt(margin, 2*gap))
	bottom := top + (len(g.Cells)+across-1)/across*pitch.Y
	c := newCanvas(image.Pt(margin+across*pitch.X, bottom+legendSpace+margin/2), g.Scale)
	c.text(c.title, g.Title, image.Pt(margin, margin), c.Rect.Dx()-2*margin)
	for i, each := range g.Cells {
		c.cell(each, image.Pt(margin+i%across*pitch.X, top+i/across*pitch.Y), cell.X)
	}
	c.legend(image.Pt(margin, bottom))
	return c.Paletted
}

func (c Cell) size() image.Point {
	size := image.Pt(-panelGap, 0)
	for _, panel := range c.Panels {
		size = image.Pt(size.X+panelGap+panel.Size.X, max(size.Y, panel.Size.Y))
	}
	if c.Label != "" {
		size.Y += lineHeight
	}
	return size.Add(image.Pt(0, lineHeight))
}

func (c *canvas) cell(cell Cell, at image.Point, width int) {
	if cell.Label != "" {
		c.text(c.label, cell.Label, at, width)
		at.Y += lineHeight
	}
	for _, panel := range cell.Panels {
		c.panel(panel, at)
		c.text(c.small, panel.Caption, at.Add(image.Pt(0, panel.Size.Y)), panel.Size.X)
		at.X += panel.Size.X + panelGap
	}
}

func (c *canvas) panel(panel Panel, at image.Point) {
	for y := range panel.Size.Y {
		row := c.Pix[c.PixOffset(at.X, at.Y+y):]
		for x := range panel.Size.X {
			if value, found := panel.At((float64(x)+0.5)/float64(panel.Size.X), (float64(y)+0.5)/float64(panel.Size.Y)); found {
				row[x] = c.scale.index(value)
				c.hasNonFinite = c.hasNonFinite || row[x] == notFinite
			}
		}
	}
}

func (c *canvas) legend(at image.Point) {
	low, high := c.scale.Low, c.scale.High
	c.panel(Panel{Size: image.Pt(barWidth, barHeight), At: func(x, _ float64) (float64, bool) { return low + x*(high-low), true }}, at)
	for i, value := range []float64{low, (low + high) / 2, high} {
		text := strconv.FormatFloat(value, 'g', 5, 64)
		c.text(c.small, text, at.Add(image.Pt(i*(barWidth-c.small.width(text))/2, barHeight)), barWidth)
	}
	beside := at.Add(image.Pt(barWidth+2*gap, -4))
	c.text(c.small, c.scale.Label, beside, c.Rect.Dx()-beside.X)
	if c.hasNonFinite {
		c.text(c.small, "green: not finite", beside.Add(image.Pt(0, barHeight+4)), c.Rect.Dx()-beside.X)
	}
}
