package store

import (
	"context"

	"github.com/shop/shop/internal/dbgen"
)

// BufferedWrites are the queries of Tx.Buffered. Each returns only an error, since
// its result does not exist yet. BufferRows buffers multi-row writes.
type BufferedWrites interface {
	AdjustmentInsert(context.Context, dbgen.AdjustmentInsertParams) error
	BuyerLockNoWait(ctx context.Context, names []string) error
	EventPendingDelete(ctx context.Context, ids []int64) error
	EventReaderAdvance(context.Context, dbgen.EventReaderAdvanceParams) error
	GuardDelete(context.Context, dbgen.GuardDeleteParams) error
	NothingToShipDelete(ctx context.Context, ids []string) error
	OrderCompareAndSet(context.Context, dbgen.OrderCompareAndSetParams) error
	OrderReferenceDelete(context.Context, dbgen.OrderReferenceDeleteParams) error
	OrderSaveContent(context.Context, dbgen.OrderSaveContentParams) error
	OrderSaveCustomer(context.Context, dbgen.OrderSaveCustomerParams) error
	OrderEventRewrite(context.Context, dbgen.OrderEventRewriteParams) error
	ProductLock(ctx context.Context, skus []string) error
	ProductLockUnchanged(context.Context, dbgen.ProductLockUnchangedParams) error
	OutboxClaim(context.Context, dbgen.OutboxClaimParams) error
	OutboxDelete(ctx context.Context, ids []string) error
	OutboxRecord(context.Context, dbgen.OutboxRecordParams) error
	RefundDueDelete(ctx context.Context, ids []string) error
	RefundDueInsert(ctx context.Context, id string) error
	WithdrawalOpenDelete(ctx context.Context, ids []string) error
	ShortageDelete(ctx context.Context, skus []string) error
	TallyLockNoWait(ctx context.Context, names []string) error
	TransferInsert(context.Context, dbgen.TransferInsertParams) error
}

// PlainReads are the queries of Tx.NoTx. None may lock: outside a transaction, the lock would end with the statement.
type PlainReads interface {
	GroupRevisions(ctx context.Context, groups []string) ([]dbgen.GroupRevisionsRow, error)
	OrderIDsByCustomer(context.Context, dbgen.OrderIDsByCustomerParams) ([]string, error)
	OrderIDsByCustomerAndStatus(context.Context, dbgen.OrderIDsByCustomerAndStatusParams) ([]string, error)
	OrderEventList(ctx context.Context, ids []string) ([]dbgen.OrderEventListRow, error)
	OrdersByKey(ctx context.Context, keys [][]byte) ([]dbgen.Order, error)
	ProductLevels(ctx context.Context, skus []string) ([]dbgen.ProductLevelsRow, error)
	TallyGetMany(ctx context.Context, names []string) ([]dbgen.Tally, error)
}
