package tap

import (
	"bytes"
	"database/sql/driver"
	"errors"
	"io"
)

// read takes in the whole result: a locking read has not ended, or failed, until its last row.
func (s *Statement) read(rows driver.Rows) error {
	s.Columns, s.Rows = rows.Columns(), nil
	for {
		row := make([]driver.Value, len(s.Columns))
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return rows.Close()
		} else if err != nil {
			_ = rows.Close()
			return err
		}
		for i, value := range row {
			if text, ok := value.([]byte); ok {
				row[i] = bytes.Clone(text) // the driver reuses its buffer
			}
		}
		s.Rows = append(s.Rows, row)
	}
}

// A replay hands out rows that have been read already.
type replay struct {
	columns []string
	rows    [][]driver.Value
}

func (r *replay) Columns() []string { return r.columns }
func (r *replay) Close() error      { return nil }

func (r *replay) Next(into []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	copy(into, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}
