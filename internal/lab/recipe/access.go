package recipe

import "github.com/shop/shop/internal/lab/interleave"

// accessOf says what others could notice of a statement that a connection is about to run. It may overstate that.
func (s *session) accessOf(conn *connection, one statement) interleave.Access {
	access := s.plainAccess(conn, one)
	reachesNothing := one.condition != "" && !one.tokens[2:].HasAny("(") || one.begins() && !one.tokens.HasAny("snapshot") && access == interleave.Access{}
	if s.opaque && !reachesNothing {
		return interleave.Unknown
	}
	return access
}

func (s *session) plainAccess(conn *connection, one statement) (access interleave.Access) {
	if one.begins() || one.ends() {
		access, conn.hasSnapshot = conn.tx.End(!one.tokens.At(0, "rollback")), false
		if conn.tx.Open = one.begins(); one.tokens.HasAny("snapshot") {
			access.Reads = interleave.Everything
		}
		return access
	}
	tables, mode := s.data.touchedBy(one), interleave.ModeOf(one.tokens)
	inSnapshot := conn.tx.Open && s.level == RepeatableRead
	switch plain := mode == interleave.PlainRead; {
	case tables == 0:
	case plain && s.level == ReadUncommitted:
		access.Shares = tables
	case plain && s.level == Serializable && conn.tx.Open:
		access = conn.tx.Run(interleave.SharedRead, tables)
	case plain && inSnapshot && conn.hasSnapshot:
	default:
		// No session reads an append-only table or waits in it, so only the order of its inserts can matter.
		access = conn.tx.Run(mode, tables&^s.data.appendOnly)
		access.Locks |= tables & s.data.appendOnly
	}
	// The statement that takes the snapshot decides what all later ones read, in any table.
	if inSnapshot && !conn.hasSnapshot && tables != 0 {
		for _, other := range s.script.all() {
			access.Reads |= s.data.touchedBy(other)
		}
	}
	if one.usesNamedLocks() {
		access.Locks |= interleave.NamedLocks
		access.Releases |= interleave.NamedLocks
	}
	return access
}
