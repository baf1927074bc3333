package mix

import (
	"encoding/binary"
	"io"
	"slices"

	"fmriprep-go/internal/npy"
)

// planner makes the plans of epochs, one at a time.
type planner struct {
	options *Options
	sources []*source
	drawer
	drawn, dealt []uint32
}

// plan returns an epoch's indices, rank after rank. They are valid until the next call.
func (p *planner) plan(epoch int) []uint32 {
	p.drawn = slices.Grow(p.drawn[:0], p.options.EpochSize)[:p.options.EpochSize]
	rest := p.drawn
	for i, s := range p.sources {
		if s.Quota > 0 {
			p.draw(newRandom(p.options.Seed, epoch, 1+i), s, rest[:s.Quota])
			rest = rest[s.Quota:]
		}
	}
	order := newRandom(p.options.Seed, epoch, 0)
	if p.options.BatchByDataset {
		return p.dealSteps(order)
	}
	order.shuffle(p.drawn)
	return p.drawn
}

func (p *planner) draw(r *random, s *source, out []uint32) {
	if s.Replacement {
		withReplacement(r, &s.items, out)
	} else {
		p.withoutReplacement(r, &s.items, out)
	}
	if p.options.BatchByDataset {
		r.shuffle(out)
	}
	if s.items.lengths != nil {
		p.sortByLength(out, s.items.lengths)
		for step := range slices.Chunk(out, p.options.stepSize()) {
			r.shuffle(step) // or the last rank would always get the longest
		}
	}
	for i := range out {
		out[i] += uint32(s.Offset)
	}
}

// dealSteps cuts the draws into steps, which quotas keep within one source,
// shuffles the steps, and gives each rank one batch of each.
func (p *planner) dealSteps(r *random) []uint32 {
	size, batch := p.options.stepSize(), p.options.BatchSize
	steps := make([]uint32, len(p.drawn)/size)
	for i := range steps {
		steps[i] = uint32(i)
	}
	r.shuffle(steps)
	p.dealt = slices.Grow(p.dealt[:0], len(p.drawn))[:len(p.drawn)]
	for place, step := range steps {
		items := p.drawn[int(step)*size:]
		for rank := range p.options.Ranks {
			copy(p.dealt[(rank*len(steps)+place)*batch:], items[rank*batch:][:batch])
		}
	}
	return p.dealt
}

func (o *Options) planHeader() []byte {
	return npy.AppendHeader(nil, npy.Int64, []int{o.Ranks, o.EpochSize / o.Ranks})
}

// write writes an epoch's plan as a .npy file.
func (p *planner) write(w io.Writer, epoch int) error {
	encoded := p.options.planHeader()
	for indices := range slices.Chunk(p.plan(epoch), 32<<10) {
		for _, index := range indices {
			encoded = binary.LittleEndian.AppendUint64(encoded, uint64(index))
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
		encoded = encoded[:0]
	}
	return nil
}
