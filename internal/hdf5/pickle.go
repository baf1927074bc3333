package hdf5

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// The opcodes, of protocols 2 to 5, that a NumPy array of strings and numbers needs.
const (
	opMark, opStop, opProto, opFrame              = '(', '.', 0x80, 0x95
	opNone, opTrue, opFalse, opFloat              = 'N', 0x88, 0x89, 'G'
	opInt1, opInt2, opInt4, opLong1               = 'K', 'M', 'J', 0x8a
	opString1, opBytes1, opUnicode1               = 'U', 'C', 0x8c
	opString4, opBytes4, opUnicode4               = 'T', 'B', 'X'
	opEmptyTuple, opTuple                         = ')', 't'
	opTuple1, opTuple2, opTuple3                  = 0x85, 0x86, 0x87
	opEmptyList, opAppend, opAppends              = ']', 'a', 'e'
	opPut1, opPut4, opMemoize, opGet1, opGet4     = 'q', 'r', 0x94, 'h', 'j'
	opGlobal, opStackGlobal, opReduce, opSetState = 'c', 0x93, 'R', 'b'
)

const plainValues = "store only strings and numbers, as astype(str) does"

var errBadPickle = errors.New("the pickle is damaged")

// What a pickle builds beside plain values and one *array.
type (
	tuple  []any
	list   struct{ items []any }
	global int
	dtype  struct{}
)

const (
	globalReconstruct global = iota
	globalArray
	globalDtype
)

// globals holds every name that a pickle may use. Nothing is ever run.
var globals = map[string]any{
	"numpy.core.multiarray._reconstruct":  globalReconstruct,
	"numpy._core.multiarray._reconstruct": globalReconstruct,
	"numpy.ndarray":                       globalArray,
	"numpy.dtype":                         globalDtype,
	"pandas._libs.missing.NA":             nil,
	"pandas.NA":                           nil,
}

// unpickler is a pickle machine. Like its cursor, it sets short on any misuse of its stack.
type unpickler struct {
	cursor
	stack, memo []any
	marks       []int
}

// unpickle decodes a NumPy array of objects, of at most limit values.
func unpickle(data []byte, limit int) (array, error) {
	const stepsPerValue, otherSteps = 3, 100
	u := unpickler{data: data}
	for range stepsPerValue*limit + otherSteps {
		op := u.int(1)
		if op == opStop {
			return u.result(limit)
		}
		err := u.step(op)
		if u.short {
			return array{}, errBadPickle
		}
		if err != nil {
			return array{}, err
		}
	}
	return array{}, errFrameTooLarge
}

func (u *unpickler) result(limit int) (array, error) {
	a, ok := u.top().(*array)
	if !ok || a.shape == nil {
		return array{}, unsupported("a pickle of anything but a NumPy array", plainValues)
	}
	if len(a.values) > limit {
		return array{}, errFrameTooLarge
	}
	for _, value := range a.values {
		switch value.(type) {
		case nil, string, bool, int64, float64:
		default:
			return array{}, unsupported("a list, tuple or array as a value", plainValues)
		}
	}
	return *a, nil
}

func (u *unpickler) step(op int) error {
	switch op {
	case opProto:
		u.take(1)
	case opFrame:
		u.take(8)
	case opMark:
		u.marks = append(u.marks, len(u.stack))
	case opEmptyTuple:
		u.push(tuple{})
	case opTuple:
		u.push(tuple(slices.Clone(u.popMark())))
	case opTuple1, opTuple2, opTuple3:
		u.push(tuple(slices.Clone(u.pop(op - opTuple1 + 1))))
	case opEmptyList:
		u.push(&list{})
	case opAppend:
		u.extend(u.pop(1))
	case opAppends:
		u.extend(u.popMark())
	case opPut1:
		u.put(u.int(1))
	case opPut4:
		u.put(u.int(4))
	case opMemoize:
		u.put(len(u.memo))
	case opGet1:
		u.get(u.int(1))
	case opGet4:
		u.get(u.int(4))
	case opGlobal:
		return u.pushGlobal(u.until('\n'), u.until('\n'))
	case opStackGlobal:
		name, module := popAs[string](u), popAs[string](u)
		return u.pushGlobal(module, name)
	case opReduce:
		u.reduce()
	case opSetState:
		return u.setState(popAs[tuple](u))
	default:
		return u.pushValue(op)
	}
	return nil
}

func (u *unpickler) pushValue(op int) error {
	switch op {
	case opNone:
		u.push(nil)
	case opTrue, opFalse:
		u.push(op == opTrue)
	case opFloat:
		u.push(math.Float64frombits(bigEndian(u.take(8))))
	case opInt1:
		u.push(int64(u.int(1)))
	case opInt2:
		u.push(int64(u.int(2)))
	case opInt4:
		u.push(signExtend(u.uint(4), 4))
	case opLong1:
		size := u.int(1)
		if size > 8 {
			return unsupported("an integer of more than 64 bits", plainValues)
		}
		u.push(signExtend(u.uint(size), size))
	case opString1, opBytes1, opUnicode1:
		u.push(string(u.take(u.int(1))))
	case opString4, opBytes4, opUnicode4:
		data := u.take(u.int(4))
		if len(data) > maxTextSize {
			return unsupported(fmt.Sprintf("a string of more than %d bytes", maxTextSize), "leave out that column")
		}
		u.push(string(data))
	default:
		return unsupported(fmt.Sprintf("the pickle opcode %#02x", op), plainValues)
	}
	return nil
}

func (u *unpickler) pushGlobal(module, name string) error {
	value, ok := globals[module+"."+name]
	if !ok {
		return unsupported(fmt.Sprintf("the Python object %.80q", module+"."+name), plainValues)
	}
	u.push(value)
	return nil
}

// reduce stands in for a call, whose arguments the state that follows makes needless.
func (u *unpickler) reduce() {
	popAs[tuple](u)
	switch popAs[global](u) {
	case globalReconstruct:
		u.push(&array{})
	case globalDtype:
		u.push(dtype{})
	default:
		u.short = true
	}
}

// setState fills an array from its version, shape, dtype, order and items.
// NumPy lists objects in C order, whatever the order says.
func (u *unpickler) setState(state tuple) error {
	const stateSize, maxRank = 5, 2
	if _, ok := u.top().(dtype); ok {
		return nil
	}
	a, ok := u.top().(*array)
	if !ok || len(state) != stateSize {
		return errBadPickle
	}
	sizes, _ := state[1].(tuple)
	items, ok := state[4].(*list)
	if !ok || len(sizes) == 0 || len(sizes) > maxRank {
		return unsupported("a pickled array that is not a table of objects", plainValues)
	}
	a.shape, a.values = nil, items.items
	for _, size := range sizes {
		n, _ := size.(int64)
		a.shape = append(a.shape, int(n))
	}
	if count, ok := product(a.shape, math.MaxInt); !ok || count != len(a.values) {
		return errBadPickle
	}
	return nil
}

func (u *unpickler) push(value any) { u.stack = append(u.stack, value) }

func (u *unpickler) top() any {
	if len(u.stack) == 0 {
		u.short = true
		return nil
	}
	return u.stack[len(u.stack)-1]
}

// pop removes n values, which are valid until the next push.
func (u *unpickler) pop(n int) []any {
	if n < 0 || n > len(u.stack) {
		u.short = true
		return nil
	}
	values := u.stack[len(u.stack)-n:]
	u.stack = u.stack[:len(u.stack)-n]
	return values
}

func popAs[T any](u *unpickler) T {
	value, ok := u.top().(T)
	u.pop(1)
	u.short = u.short || !ok
	return value
}

func (u *unpickler) popMark() []any {
	if len(u.marks) == 0 {
		u.short = true
		return nil
	}
	mark := u.marks[len(u.marks)-1]
	u.marks = u.marks[:len(u.marks)-1]
	return u.pop(len(u.stack) - mark)
}

func (u *unpickler) extend(items []any) {
	if l, ok := u.top().(*list); ok {
		l.items = append(l.items, items...)
	} else {
		u.short = true
	}
}

// put remembers the top value. Picklers count their entries from 0 or from 1.
func (u *unpickler) put(index int) {
	if index > len(u.memo)+1 {
		u.short = true
		return
	}
	for len(u.memo) <= index {
		u.memo = append(u.memo, nil)
	}
	u.memo[index] = u.top()
}

func (u *unpickler) get(index int) {
	if index >= len(u.memo) {
		u.short = true
		return
	}
	u.push(u.memo[index])
}
