package convert

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"fmriprep-go/internal/job"
)

// schedule deals out the pieces of outputs. File systems take one write to a
// file at a time, so workers keep to files of their own, but take up early any
// file that would else be left for last. They share a file only when no other is free.
type schedule struct {
	all     []*openOutput
	workers int64

	mutex sync.Mutex
	// free holds the unfinished outputs that no worker is on, those with the most left first.
	free []*openOutput
	busy []*openOutput
	left int64
}

// openOutput is an output and how far it has come.
type openOutput struct {
	output
	taken, workers int
	// turn is closed when all pieces taken so far have been written.
	turn chan struct{}
	file *job.OutputFile
	to   io.Writer
}

// piece is a part of an output. It may be written once turn is closed, and done must be closed after.
type piece struct {
	open       *openOutput
	number     int
	turn, done chan struct{}
}

// left estimates the effort that no worker has taken.
func (o *openOutput) left() int64 {
	return (cmp.Or(o.effort, o.bytes)/int64(o.pieces) + 1) * int64(o.pieces-o.taken)
}

func mostLeftFirst(a, b *openOutput) int { return cmp.Compare(b.left(), a.left()) }

func newSchedule(outputs []output, workers int) *schedule {
	s := &schedule{workers: int64(workers)}
	first := make(chan struct{})
	close(first)
	for _, output := range outputs {
		open := &openOutput{output: output, turn: first}
		s.all, s.left = append(s.all, open), s.left+open.left()
	}
	s.free = slices.SortedStableFunc(slices.Values(s.all), mostLeftFirst)
	return s
}

// next returns the next piece for the worker that was on current, or the zero piece if none is left.
func (s *schedule) next(current *openOutput) piece {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	open := s.choose(current)
	if open == nil || open.left() == 0 {
		return piece{}
	}
	if open != current {
		s.move(current, open)
	}
	taken := piece{open, open.taken, open.turn, make(chan struct{})}
	s.left -= open.left()
	open.taken, open.turn = open.taken+1, taken.done
	s.left += open.left()
	return taken
}

func (s *schedule) choose(current *openOutput) *openOutput {
	goesOn := current != nil && current.left() > 0
	switch {
	case len(s.free) > 0 && (!goesOn || current.workers > 1 || s.isUrgent(s.free[0]) && !s.isUrgent(current)):
		return s.free[0]
	case goesOn:
		return current
	case len(s.busy) > 0:
		return slices.MinFunc(s.busy, mostLeftFirst)
	}
	return nil
}

// isUrgent reports whether one worker needs as long for the output as all need for everything.
func (s *schedule) isUrgent(open *openOutput) bool { return open.left()*s.workers >= s.left }

func (s *schedule) move(from, to *openOutput) {
	if to.workers++; to.workers == 1 {
		s.free, s.busy = s.free[1:], append(s.busy, to)
	}
	if from == nil {
		return
	}
	if from.workers--; from.workers > 0 {
		return
	}
	s.busy = slices.DeleteFunc(s.busy, func(open *openOutput) bool { return open == from })
	if from.left() > 0 {
		place, _ := slices.BinarySearchFunc(s.free, from, mostLeftFirst)
		s.free = slices.Insert(s.free, place, from)
	}
}
