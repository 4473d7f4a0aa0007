package sms

import (
	"github.com/nyaruka/phonenumbers"

	"shop/internal/fault"
)

const maxPhoneBytes = 64

// NormalizePhone gives a number in E.164, so that two spellings are one phone.
func NormalizePhone(phone string) (string, error) {
	if err := fault.CheckName("phone", phone, maxPhoneBytes); err != nil {
		return "", err
	}
	number, err := phonenumbers.Parse(phone, "")
	if err != nil || phonenumbers.IsPossibleNumberWithReason(number) != phonenumbers.IS_POSSIBLE {
		return "", fault.Invalid("phone", "must be a full number with its country code, such as +44 7700 900123")
	}
	return phonenumbers.Format(number, phonenumbers.E164), nil
}
