package table

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"fmriprep-go/internal/field"
)

const (
	isoClock         = "15:04:05.999999999"
	isoTime          = time.DateOnly + "T" + isoClock
	secondsPerDay    = 24 * 60 * 60
	julianDayOf1970  = 2440588
	maxDecimalDigits = 100
)

func annotation(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// converter returns how the values of a type that are not null become cells.
func converter(t parquet.Type) func(parquet.Value) field.Value {
	switch logical := annotation(t).(type) {
	case *format.IntType:
		if !logical.IsSigned {
			return unsignedValue
		}
	case *format.DecimalType:
		return func(v parquet.Value) field.Value { return decimalValue(v, int64(logical.Scale)) }
	case *format.DateType:
		return func(v parquet.Value) field.Value {
			return timeValue(whole(v)*secondsPerDay, time.Second, time.DateOnly)
		}
	case *format.TimeType:
		return timeConverter(logical.Unit, isoClock)
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeConverter(logical.Unit, isoTime+"Z")
		}
		return timeConverter(logical.Unit, isoTime)
	case *format.Float16Type:
		return halfValue
	case *format.UUIDType:
		return uuidValue
	}
	return physicalValue
}

// plainNumber returns how to read a type's values as numbers directly, or nil.
func plainNumber(t parquet.Type) func(parquet.Value) float64 {
	logical := annotation(t)
	integer, isInteger := logical.(*format.IntType)
	switch {
	case t.Kind() == parquet.Double:
		return parquet.Value.Double
	case t.Kind() == parquet.Float:
		return func(v parquet.Value) float64 { return float64(v.Float()) }
	case (t.Kind() == parquet.Int32 || t.Kind() == parquet.Int64) && (logical == nil || isInteger && integer.IsSigned):
		return func(v parquet.Value) float64 { return float64(whole(v)) }
	default:
		return nil
	}
}

func whole(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func physicalValue(v parquet.Value) field.Value {
	switch v.Kind() {
	case parquet.Boolean:
		return field.OfBool(v.Boolean())
	case parquet.Int32, parquet.Int64:
		return field.OfInt(whole(v))
	case parquet.Int96: // Spark's timestamps: nanoseconds into the day, and the Julian day
		parts := v.Int96()
		moment := time.Unix((int64(parts[2])-julianDayOf1970)*secondsPerDay, int64(parts[1])<<32|int64(parts[0]))
		return field.OfString(moment.UTC().Format(isoTime))
	case parquet.Float:
		return field.OfFloat(float64(v.Float()), 32)
	case parquet.Double:
		return field.OfFloat(v.Double(), 64)
	default:
		return field.OfString(string(v.ByteArray()))
	}
}

func unsignedValue(v parquet.Value) field.Value {
	if v.Kind() == parquet.Int32 {
		return field.OfInt(int64(v.Uint32()))
	}
	return field.Value{Kind: field.Int, Text: strconv.FormatUint(v.Uint64(), 10)}
}

func halfValue(v parquet.Value) field.Value {
	if stored := v.Bytes(); len(stored) == 2 {
		return field.OfFloat(float64(float16.Frombits(binary.LittleEndian.Uint16(stored)).Float32()), 32)
	}
	return field.Value{}
}

func uuidValue(v parquet.Value) field.Value {
	if id := v.Bytes(); len(id) == 16 {
		return field.OfString(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	}
	return field.Value{}
}

func decimalValue(v parquet.Value, scale int64) field.Value {
	unscaled := big.NewInt(whole(v))
	if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray {
		stored := v.ByteArray() // big-endian two's complement
		if len(stored) > maxDecimalDigits {
			return field.Value{}
		}
		if unscaled.SetBytes(stored); len(stored) > 0 && stored[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
	}
	if scale < 0 || scale > maxDecimalDigits {
		return field.Value{}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)
	return parseCell(new(big.Rat).SetFrac(unscaled, divisor).FloatString(int(scale)))
}

func timeConverter(unit format.TimeUnit, layout string) func(parquet.Value) field.Value {
	if unit.Value == nil {
		return physicalValue
	}
	return func(v parquet.Value) field.Value { return timeValue(whole(v), unit.Value.Duration(), layout) }
}

func timeValue(ticks int64, tick time.Duration, layout string) field.Value {
	perSecond := int64(time.Second / tick)
	return field.OfString(time.Unix(ticks/perSecond, ticks%perSecond*int64(tick)).UTC().Format(layout))
}
