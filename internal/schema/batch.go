package schema

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// A key is the primary key of a table that is walked in batches.
type key struct {
	columns  []string // qualified
	literals []string // for each column, an expression that writes its value as SQL
}

// changeRowsInBatches runs a step once for each range of its table's key. A batch
// commits together with its last key, so no row is covered twice or left out.
func (r *runner) changeRowsInBatches(ctx context.Context, s step) error {
	k, err := r.primaryKey(ctx, s)
	if err != nil {
		return err
	}
	var estimate int64
	err = r.conn.QueryRowContext(ctx, "SELECT table_rows FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?", s.table).Scan(&estimate)
	if err != nil {
		return err
	}
	r.rowsDone.Store(r.saved.RowsDone)
	r.rowsEstimate.Store(max(estimate, 1))
	within := func(keys string) string { return batchMarker.ReplaceAllLiteralString(s.sql, "("+keys+")") }
	for {
		rest := "TRUE"
		if len(r.saved.LastKey) > 0 {
			var last []string
			if err := json.Unmarshal(r.saved.LastKey, &last); err != nil {
				return err
			}
			rest = k.compare(">", ">", last)
		}
		end, err := queryText(ctx, r.conn, fmt.Sprintf("SELECT %s FROM `%s` %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d",
			strings.Join(k.literals, ", "), s.table, s.alias, rest, strings.Join(k.columns, ", "), r.batchRows-1))
		if err != nil {
			return err
		}
		if len(end) == 0 {
			return r.commit(ctx, within(rest), r.nextStep())
		}
		next := r.saved
		next.RowsDone += int64(r.batchRows)
		if next.LastKey, err = json.Marshal(end[0]); err != nil {
			return err
		}
		if err := r.commit(ctx, within(rest+" AND "+k.compare("<", "<=", end[0])), next); err != nil {
			return err
		}
		r.rowsDone.Store(next.RowsDone)
	}
}

func (r *runner) primaryKey(ctx context.Context, s step) (k key, err error) {
	rows, err := queryText(ctx, r.conn, `SELECT c.column_name, c.data_type
		FROM information_schema.statistics i JOIN information_schema.columns c ON c.column_name = i.column_name
		WHERE i.table_schema = DATABASE() AND i.table_name = ? AND i.index_name = 'PRIMARY'
		  AND c.table_schema = DATABASE() AND c.table_name = ? ORDER BY i.seq_in_index`, s.table, s.table)
	if err != nil {
		return k, err
	}
	if len(rows) == 0 {
		return k, fmt.Errorf("there is no table %s with a primary key", s.table)
	}
	for _, row := range rows {
		column := "`" + cmp.Or(s.alias, s.table) + "`.`" + row[0] + "`"
		literal := column
		switch row[1] {
		case "tinyint", "smallint", "mediumint", "int", "bigint":
		case "binary", "varbinary":
			literal = "CONCAT('x''', HEX(" + column + "), '''')"
		case "char", "varchar", "date", "datetime":
			literal = "QUOTE(" + column + ")"
		default: // an ENUM, for one, sorts in another order than it compares
			return k, fmt.Errorf("a key of type %s cannot be walked in batches", row[1])
		}
		k.columns, k.literals = append(k.columns, column), append(k.literals, literal)
	}
	return k, nil
}

// compare spells out a comparison such as (a, b) <= (1, 2), for which the servers would scan the whole index.
func (k key) compare(operator, lastOperator string, values []string) string {
	last := len(values) - 1
	condition := k.columns[last] + " " + lastOperator + " " + values[last]
	for i := last - 1; i >= 0; i-- {
		condition = fmt.Sprintf("(%[1]s %[2]s %[3]s OR %[1]s = %[3]s AND %[4]s)", k.columns[i], operator, values[i], condition)
	}
	return condition
}
