package logline

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"
)

// monthNames are the abbreviations that C libraries print. Where two languages
// disagree (Croatian against Polish and Czech), the more widely used one wins.
var monthNames = [12]string{
	"jan january janv ene gen sty led ian oca tammi jaan saus sij jän янв січ яну јан ιαν 一月 ม.ค. ינו ينا",
	"feb february fév févr fev febr lut úno şub helmi veebr vas velj фев лют феб φεβ 二月 ก.พ. פבר فبر",
	"mar march mär märz mrz mars mrt maa març márc bře maalis märts marts kov ožu мар бер μάρ μαρ 三月 มี.ค. מרץ مار",
	"apr april avr avril abr ápr kwi dub nis huhti bal tra апр кві απρ 四月 เม.ย. אפר أبر",
	"may mai mag maig mei maj máj kvě touko maijs geg svi май мая тра мај μάι μαΐ 五月 พ.ค. מאי ماي",
	"jun june juin giu juny juni jún jūn cze čen iun haz kesä juuni birž июн чер юни јун ιούν ιουν 六月 มิ.ย. יונ يون",
	"jul july juil juill lug juli júl jūl lip čec iul tem heinä juuli liep июл лип юли јул ιούλ ιουλ 七月 ก.ค. יול يول",
	"aug august août aoû ago ag agu avg sie srp ağu elo rugp kol авг сер αύγ αυγ 八月 ส.ค. אוג أغس",
	"sep september sept set szept wrz zář eyl syys rugs ruj сен вер сеп σεπ 九月 ก.ย. ספט سبت",
	"oct october okt ott out paź říj eki loka spal окт жов οκτ 十月 ต.ค. אוק أكت",
	"nov november lis noi kas marras lapkr stu ноя лис ное нов νοέ νοε 十一月 พ.ย. נוב نوف",
	"dec december dez déc dic des gru pro ara joulu dets gruod дек гру дец δεκ 十二月 ธ.ค. דצמ ديس",
}

var months = sync.OnceValue(func() map[string]int {
	table := map[string]int{}
	for i, names := range monthNames {
		for name := range strings.FieldsSeq(names) {
			name = strings.TrimSuffix(name, ".")
			table[name], table[withoutAccents(name)] = i+1, i+1
		}
	}
	delete(table, "?")
	delete(table, "?.?")
	return table
})

// withoutAccents makes a name the same in UTF-8, in a Windows code page and
// after the two were confused.
func withoutAccents(name string) string {
	plain := make([]byte, 0, len(name))
	for _, b := range []byte(name) {
		if b < utf8.RuneSelf {
			plain = append(plain, b)
		} else if !bytes.HasSuffix(plain, []byte("?")) {
			plain = append(plain, '?')
		}
	}
	return string(plain)
}

// monthNumber is 0 for what is not a month.
func monthNumber(name []byte) int {
	const english = "JanFebMarAprMayJunJulAugSepOctNovDec"
	for i := 0; len(name) == 3 && i < len(english); i += 3 {
		if english[i:i+3] == string(name) {
			return i/3 + 1
		}
	}
	// Chinese, Japanese and Korean: the number, then one character.
	var number int
	if c := (cursor{text: name}); c.number(1, 2, &number) {
		if c.peek() < utf8.RuneSelf || number > 12 {
			return 0
		}
		return number
	}
	lower := strings.ToLower(strings.TrimSuffix(string(name), "."))
	if number, ok := months()[lower]; ok {
		return number
	}
	return months()[withoutAccents(lower)]
}

func isWord(text []byte) bool {
	for _, b := range bytes.TrimSuffix(text, []byte(".")) {
		if !isLetter(b) && b < utf8.RuneSelf {
			return false
		}
	}
	return true
}
