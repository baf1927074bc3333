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
	lobes = []ellipse{{500, 480, 420, 360}}
	cuts  = []ellipse{{980, 520, 180, 25}}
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
