package job

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"os"
	"path/filepath"
	"strconv"

	"github.com/zeebo/xxh3"
)

// Record saves the receipt of a stage's unit: any value that gob can encode.
func (s *Store) Record(stage string, unit int, receipt any) error {
	return s.writeReceipt(unitReceipt(stage, unit), receipt)
}

// Receipt loads what Record saved, and reports whether there was such a receipt.
func (s *Store) Receipt(stage string, unit int, receipt any) bool {
	return readReceipt(s.folder, unitReceipt(stage, unit), receipt)
}

// Written returns the output file at path if it is finished.
func (s *Store) Written(path string) (File, bool) { return written(s.out, s.folder, path) }

func written(out, jobFolder, path string) (File, bool) {
	var file File
	done := readReceipt(jobFolder, fileReceipt(path), &file) && file.CheckSize(out) == nil
	return file, done
}

func unitReceipt(stage string, unit int) string { return stage + "-" + strconv.Itoa(unit) }

func fileReceipt(path string) string { return "file-" + Hash([]byte(path)) }

// writeReceipt does not wait for the disk: a receipt that a power cut damages
// fails its checksum, and its unit is done again.
func (s *Store) writeReceipt(name string, receipt any) error {
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(receipt); err != nil {
		return err
	}
	data := binary.LittleEndian.AppendUint64(buffer.Bytes(), xxh3.Hash(buffer.Bytes()))
	temp := filepath.Join(s.temp, name)
	if err := os.WriteFile(temp, data, 0o666); err != nil {
		return err
	}
	return os.Rename(temp, filepath.Join(s.folder, receiptsName, name))
}

func readReceipt(jobFolder, name string, receipt any) bool {
	data, err := os.ReadFile(filepath.Join(jobFolder, receiptsName, name))
	end := len(data) - 8
	if err != nil || end < 0 || xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return false
	}
	return gob.NewDecoder(bytes.NewReader(data[:end])).Decode(receipt) == nil
}
