package table

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	parquetsnappy "github.com/parquet-go/parquet-go/compress/snappy"
	parquetzstd "github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The Parquet library allocates what a file's headers ask for. The checks here
// come first, and hold those sizes against each other and against limits.
const (
	maxFooterBytes = 256 << 20
	maxPageBytes   = 1 << 30
	maxPageValues  = 1 << 27
	maxSchemaSize  = 1 << 24 // fields times groups, which bounds the names in all paths
)

func checkFooter(file *io.SectionReader) error {
	var tail [8]byte
	if _, err := file.ReadAt(tail[:], max(0, file.Size()-8)); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) != "PAR1" || size > min(file.Size()-8, maxFooterBytes) {
		return errors.New("its footer is missing, as when a file is cut short")
	}
	footer := make([]byte, size)
	if _, err := file.ReadAt(footer, file.Size()-8-size); err != nil {
		return err
	}
	var metadata format.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), footer, &metadata); err != nil {
		return err
	}
	var groups, rows int64
	for _, element := range metadata.Schema {
		if !element.Type.Valid {
			groups++
		}
	}
	if groups*int64(len(metadata.Schema)) > maxSchemaSize {
		return errors.New("it has too many nested fields")
	}
	for _, group := range metadata.RowGroups {
		if group.NumRows < 0 || group.NumRows > maxRows-rows {
			return fmt.Errorf("it has more than %d rows", maxRows)
		}
		rows += group.NumRows
	}
	if rows != metadata.NumRows {
		return fmt.Errorf("it claims %d rows, but its parts have %d", metadata.NumRows, rows)
	}
	return nil
}

// checkPages reads the page headers of one column in one row group.
func checkPages(file io.ReaderAt, fileSize int64, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > fileSize-start {
		return errors.New("a column lies outside the file")
	}
	buffered := bufio.NewReaderSize(nil, 512)
	for end := start + chunk.TotalCompressedSize; start < end; {
		buffered.Reset(io.NewSectionReader(file, start, end-start))
		reader := new(thrift.CompactProtocol).NewReader(buffered)
		var page format.PageHeader
		if err := thrift.NewDecoder(reader).Decode(&page); err != nil {
			return fmt.Errorf("page header: %w", err)
		}
		start += int64(reader.BytesRead()) + int64(page.CompressedPageSize)
		values := max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues)
		if page.CompressedPageSize < 0 || start > end || int64(values) > chunk.NumValues ||
			int64(page.UncompressedPageSize) > chunk.TotalUncompressedSize ||
			int64(page.DictionaryPageHeader.V.NumValues) > 8*int64(page.UncompressedPageSize) {
			return errors.New("a page is larger than its column")
		}
		if page.UncompressedPageSize > maxPageBytes || max(values, page.DictionaryPageHeader.V.NumValues) > maxPageValues {
			return fmt.Errorf("a page has more than %d GiB or %d values", maxPageBytes>>30, maxPageValues)
		}
	}
	return nil
}

// boundedSnappy and boundedZstd unpack no more than the page header announced.
type (
	boundedSnappy struct{ parquetsnappy.Codec }
	boundedZstd   struct{ parquetzstd.Codec }
)

func (*boundedSnappy) Decode(dst, src []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(src); err == nil && size > cap(dst) {
		return nil, errors.New("a page is larger than its header says")
	}
	return snappy.Decode(dst, src)
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
})

func (*boundedZstd) Decode(dst, src []byte) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	return decoder.DecodeAll(src, dst[:0])
}
