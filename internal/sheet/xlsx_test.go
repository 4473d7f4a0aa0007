package sheet

import (
	"errors"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

func TestAWorkbookThatCountsDaysFrom1904GivesTheDayThatItShows(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	err := errors.Join(
		book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}),
		book.SetSheetRow("Sheet1", "A1", &[]string{"sku", "name", "price", "expected_on"}),
		book.SetSheetRow("Sheet1", "A2", &[]string{"MUG", "Mug", "8"}),
		book.SetCellValue("Sheet1", "D2", time.Date(2030, 3, 14, 0, 0, 0, 0, time.UTC)),
	)
	file, badFile := book.WriteToBuffer()
	if err := errors.Join(err, badFile); err != nil {
		t.Fatal(err)
	}
	if got := products(t, file.Bytes()); len(got) != 1 || got[0].ExpectedOn.Format(time.DateOnly) != "2030-03-14" {
		t.Errorf("got %+v", got)
	}
}
