package mask

import "slices"

// brainGrid is the side of the square on which one hemisphere is drawn.
const brainGrid = 1000

// ellipse is a centre and two radii on that square. It is drawn with integers
// alone, so that every CPU gives the same pixels.
type ellipse struct{ x, y, rx, ry int64 }

func (e ellipse) covers(x, y int64) bool {
	dx, dy := (x-e.x)*e.ry, (y-e.y)*e.rx
	return dx*dx+dy*dy <= e.rx*e.rx*e.ry*e.ry
}

// The left hemisphere is its lobes less the cuts that let it lie flat.
var (
	lobes = []ellipse{
		{560, 450, 400, 330}, // centre
		{330, 200, 120, 175}, // upper frontal
		{210, 420, 195, 150}, // frontal pole
		{290, 620, 160, 150}, // lower frontal
		{730, 240, 130, 150}, // parietal
		{860, 400, 120, 190}, // upper occipital
		{850, 680, 135, 170}, // lower occipital
		{690, 790, 220, 185}, // temporal
		{470, 790, 130, 70},  // temporal pole
	}
	cuts = []ellipse{
		{1000, 560, 130, 22}, // calcarine
		{330, 745, 130, 16},  // lateral
		{40, 560, 130, 35},   // frontal
	}
)

// Brain returns a made-up mask that looks like the flat maps of two mirrored
// hemispheres. It suits images about twice as wide as high, such as 72x160.
func Brain(height, width int) Mask {
	pixels := make([]bool, height*width)
	for row := range height {
		y := int64(2*row+1) * brainGrid / int64(2*height)
		for col := range width {
			x := int64(2*min(col, width-1-col)+1) * brainGrid / int64(width)
			covers := func(e ellipse) bool { return e.covers(x, y) }
			pixels[row*width+col] = slices.ContainsFunc(lobes, covers) && !slices.ContainsFunc(cuts, covers)
		}
	}
	return New(height, width, pixels)
}
