package plan

import (
	"slices"
)

// framesBySplit marks, for each split that has one of a run's cuts, the frames in its clips.
// It returns nil if the cuts are all in one split.
func (p *Plan) framesBySplit(cuts []cut) map[int32][]bool {
	if !slices.ContainsFunc(cuts, func(c cut) bool { return c.split != cuts[0].split }) {
		return nil
	}
	marks := map[int32][]bool{}
	for _, c := range cuts {
		if marks[c.split] == nil {
			marks[c.split] = make([]bool, p.items[c.run].Run.Frames)
		}
		for i := range int(c.count) {
			for frame := range p.Frames {
				marks[c.split][c.start(i)+frame*p.Step] = true
			}
		}
	}
	return marks
}

// purge returns a run's cuts without the training clips that share a frame with another split.
func (p *Plan) purge(cuts []cut) []cut {
	marks := p.framesBySplit(cuts)
	if marks == nil {
		return cuts
	}
	train := int32(slices.Index(p.splitter.Names, Train))
	delete(marks, train)
	var kept []cut
	for _, c := range cuts {
		for i := range int(c.count) {
			if c.split == train && p.touches(marks, c.start(i)) {
				p.drop(p.Tally, overlapping, p.item(c), 1)
			} else {
				kept = appendCut(kept, c.part(i, 1))
			}
		}
	}
	return kept
}

func (p *Plan) touches(marks map[int32][]bool, start int) bool {
	for _, marked := range marks {
		for frame := range p.Frames {
			if marked[start+frame*p.Step] {
				return true
			}
		}
	}
	return false
}

// addSharedFrames counts, for each pair of splits, the frames of one run that both have.
func (p *Plan) addSharedFrames(shared map[[2]int32]int, cuts []cut) {
	marks := p.framesBySplit(cuts)
	for a, first := range marks {
		for b, second := range marks {
			for frame := range first {
				if a < b && first[frame] && second[frame] {
					shared[[2]int32{a, b}]++
				}
			}
		}
	}
}
