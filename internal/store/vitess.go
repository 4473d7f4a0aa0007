package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shop/shop/internal/wait"
)

// errSharded refuses a Vitess keyspace with several shards. Vitess commits to them one
// after the other, so a crash between two would take units from stock for no order.
var errSharded = errors.New("the Vitess keyspace is sharded, and a crash could then commit half of an order; give the shop a keyspace with one shard")

const errUnknownVariable = 1193

// isVitess asks the first connection of a source. The version would not tell, because vtgate's is a flag.
func (s source) isVitess(ctx context.Context, conn Conn) (bool, error) {
	if known := s.vitess.Load(); known != nil {
		return *known, nil
	}
	_, err := readText(ctx, conn, "SELECT @@workload")
	if err != nil && number(err) != errUnknownVariable {
		return false, err
	}
	s.vitess.Store(new(err == nil))
	return err == nil, nil
}

func (s source) knownVitess() bool {
	known := s.vitess.Load()
	return known != nil && *known
}

// openVitess sets up a connection to vtgate, or says why the shop cannot run there.
func openVitess(ctx context.Context, conn Conn, database string, t timeouts) (Conn, error) {
	v := &vitessConn{Conn: conn}
	if database == "" { // it can only create and drop keyspaces
		return v, nil
	}
	// vtgate ignores MySQL's timeouts, and its default may be to run DDL in the background.
	err := v.send(ctx, t.setup()+Separator+fmt.Sprintf("SET query_timeout = %d, transaction_timeout = %d, ddl_strategy = 'direct'",
		cmp.Or(t.read, t.io).Milliseconds(), t.vitessTransaction.Milliseconds()))
	if err == nil {
		err = v.bindToShard(ctx, database)
	}
	if err == nil {
		err = v.checkSettings(ctx)
	}
	return v, v.translate(err)
}

// bindToShard has vtgate send every statement to the keyspace's one shard, unplanned. After a
// resharding that shard no longer serves, so statements fail where they would have been spread.
func (v *vitessConn) bindToShard(ctx context.Context, database string) error {
	name, tabletType, _ := strings.Cut(database, "@")
	keyspace, _, _ := strings.Cut(name, ":")
	if tabletType != "" {
		tabletType = "@" + tabletType
	}
	v.useKeyspace = "USE `" + keyspace + tabletType + "`"
	if err := v.send(ctx, v.useKeyspace); err != nil { // the DSN may name one shard of several
		return err
	}
	shards, err := v.shardsOf(ctx, keyspace)
	if err != nil {
		return err
	}
	if len(shards) > 1 {
		return errSharded
	}
	v.useShard = "USE `" + keyspace + ":" + shards[0] + tabletType + "`"
	return v.send(ctx, v.useShard)
}

// shardsOf gives at least one shard. It waits for that, since vtgate lists a new keyspace only once its cache has expired.
func (v *vitessConn) shardsOf(ctx context.Context, keyspace string) (shards []string, err error) {
	for {
		rows, err := readText(ctx, v.Conn, "SHOW VITESS_SHARDS LIKE '"+keyspace+"/%'")
		for _, row := range rows {
			if shard, ok := strings.CutPrefix(row[0], keyspace+"/"); ok {
				shards = append(shards, shard)
			}
		}
		if err != nil || len(shards) > 0 {
			return shards, err
		}
		if !wait.Sleep(ctx, 100*time.Millisecond) {
			return nil, fmt.Errorf("the keyspace %q has no shard that serves", keyspace)
		}
	}
}

// checkSettings reads back what setup has set, since vtgate can be told to accept a SET and ignore it.
func (v *vitessConn) checkSettings(ctx context.Context) error {
	rows, err := readText(ctx, v.Conn, "SELECT @@enable_system_settings + 0, CHARSET('')")
	switch {
	case err != nil:
		return err
	case rows[0][0] != "1":
		return errors.New("vtgate ignores the isolation level, time zone and SQL mode that the shop sets; start it with --enable-system-settings=true")
	case rows[0][1] != "utf8mb4":
		return fmt.Errorf("vttablet talks to MySQL in %s, which would garble text; start it with --db-charset=utf8mb4", rows[0][1])
	}
	return nil
}

// readText runs a query on the driver's own connection, and gives each value as text.
func readText(ctx context.Context, conn Conn, query string) (table [][]string, err error) {
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := make([]driver.Value, len(rows.Columns()))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return table, nil
		} else if err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			if text, ok := value.([]byte); ok {
				value = string(text)
			}
			row[i] = fmt.Sprint(value)
		}
		table = append(table, row)
	}
}
