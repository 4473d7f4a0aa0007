package interleave

import (
	"slices"

	"github.com/shop/shop/internal/lab/sqlscan"
)

// A TableSet has a bit for each table. Tables that share a bit only cost some pruning.
type TableSet uint64

// The sets that stand for no one table.
const (
	NamedLocks TableSet = 1 << 63 // those of GET_LOCK
	Everything          = ^TableSet(0)
)

// Tables are the names of a database's tables, in lower case.
type Tables []string

// Set gives the set of one table, or an empty one for another name.
func (t Tables) Set(name string) TableSet {
	if i := slices.Index(t, name); i >= 0 {
		return 1 << (i % 63)
	}
	return 0
}

// In gives the tables that a statement names. A column that is named like one counts too.
func (t Tables) In(statement sqlscan.Tokens) (set TableSet) {
	for _, token := range statement {
		if token.Kind == sqlscan.Word {
			set |= t.Set(token.Text)
		}
	}
	return set
}

// An Access is what a turn did that another session could notice.
type Access struct {
	Reads     TableSet // committed rows, without a lock
	Shares    TableSet // took shared locks, or read uncommitted rows
	Locks     TableSet // took exclusive locks, or wrote
	Publishes TableSet // committed writes
	Releases  TableSet // gave up locks

	waited bool
}

// Unknown conflicts with every access.
var Unknown = Access{Reads: Everything, Locks: Everything, Publishes: Everything}

// And is both accesses.
func (a Access) And(b Access) Access {
	return Access{a.Reads | b.Reads, a.Shares | b.Shares, a.Locks | b.Locks, a.Publishes | b.Publishes, a.Releases | b.Releases, a.waited || b.waited}
}

// Conflicts reports whether the order of two turns of different sessions can matter.
// That of two waits always can: it decides who is a deadlock's victim.
func (a Access) Conflicts(b Access) bool {
	return a.notices(b) || b.notices(a) || a.waited && b.waited
}

func (a Access) notices(b Access) bool {
	return a.Reads&b.Publishes != 0 || (a.Shares|a.Locks)&(b.Locks|b.Publishes|b.Releases) != 0
}

// A Mode is the most that a statement does to the tables that it names.
type Mode int

// The modes, from the weakest.
const (
	PlainRead Mode = iota
	SharedRead
	LockingRead
	Write
)

// ModeOf takes any statement but a SELECT for a write: InnoDB locks what the others read.
func ModeOf(statement sqlscan.Tokens) Mode {
	verb := statement.Verb()
	switch {
	case verb != "select" && verb != "with" || verb == "with" && statement.HasAny("update", "delete"):
		return Write
	case statement.Has("for", "update"):
		return LockingRead
	case statement.Has("for", "share") || statement.Has("share", "mode"):
		return SharedRead
	default:
		return PlainRead
	}
}

// A Transaction follows one connection, to know what its commit releases and publishes.
type Transaction struct {
	Open            bool
	Locked, Written TableSet
}

// Run gives the access of a statement. Outside a transaction, that includes its commit.
func (t *Transaction) Run(mode Mode, tables TableSet) (a Access) {
	switch mode {
	case PlainRead:
		return Access{Reads: tables}
	case SharedRead:
		a.Shares = tables
	case LockingRead:
		a.Locks = tables
	case Write:
		a.Locks = tables
		t.Written |= tables
	}
	if t.Locked |= tables; !t.Open {
		return a.And(t.End(true))
	}
	return a
}

// End gives the access of a commit or a rollback.
func (t *Transaction) End(commit bool) Access {
	a := Access{Releases: t.Locked}
	if commit {
		a.Publishes = t.Written
	}
	*t = Transaction{}
	return a
}
