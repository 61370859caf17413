package vecfile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/flymem/flymem/internal/decode"
)

// transcript reads a file into one line, or its error: "id [values] map[name:type=value]; …".
func transcript(in io.Reader, options Options) string {
	r, err := NewReader("f", in, options)
	var rows []string
	for err == nil {
		var record Record
		if record, err = r.Read(); err != nil {
			break
		}
		row := fmt.Sprint(record.ID, record.Vector)
		if record.Meta != nil {
			typed := map[string]string{}
			for name, value := range record.Meta {
				typed[name] = fmt.Sprintf("%T=%v", value, value)
			}
			row += fmt.Sprint(typed)[len("map"):]
		}
		rows = append(rows, row)
	}
	if !errors.Is(err, io.EOF) {
		return err.Error()
	}
	return strings.Join(rows, "; ")
}

type textCase struct {
	text    string
	options Options
	want    string // the whole transcript, or part of an error if it starts with "!"
}

func checkTexts(t *testing.T, cases []textCase) {
	t.Helper()
	for _, c := range cases {
		for way, in := range deliveries([]byte(c.text)) {
			got := transcript(in, c.options)
			if part, fails := strings.CutPrefix(c.want, "!"); got != c.want && (!fails || !strings.HasPrefix(got, "f: ") || !strings.Contains(got, part)) {
				t.Errorf("%.200q as a %s:\n got %.300s\nwant %s", c.text, way, got, c.want)
				break
			}
		}
	}
}

const plainRows = "[1.5 2]; [3 -4]"

var tableCases = []textCase{
	{text: "1.5,2\n3,-4", want: plainRows},
	{text: "a,b\r\n1.5,2\r\n\r\n,\r\n3,-4\r\n", want: plainRows},
	{text: "a,b\r1.5,2\r3,-4\r", want: plainRows},
	{text: "\ufeff\"a\",\"b\"\n\"1.5\",\"2\"\n\"3\",\"-4\"\n", want: plainRows},
	{text: "a, b\n1.5, 2\n3, −4\n", want: plainRows},
	{text: "a;b\n1,5;2\n3;-4\n", want: plainRows},
	{text: "1,5;2,0\n3,0;-4,0\n", want: plainRows},
	{text: "1,5 2,0\n3,0 -4,0\n", want: plainRows},
	{text: "a\tb\n1.5\t2\n3\t-4\n", want: plainRows},
	{text: "a,b,\n1.5,2,\n3,-4,\n", want: plainRows},
	{text: "Results of May\n\na,b\n1.5,2\n3,-4\n", want: plainRows},
	{text: "Results,\na,b\n1.5,2\n3,-4\n", want: plainRows},
	{text: "sep=;\na;b\n1.5;2\n3;-4\n", want: plainRows},
	{text: ",0,1\n0,1.5,2\n1,3,-4\n", want: plainRows},
	{text: "0,1\n1.5,2.0\n3.0,-4.0\n", want: plainRows},
	{text: "Unnamed: 0,a,b\n0,1.5,2\n1,3,-4\n", want: plainRows},
	{text: "# x y\n 1.500000000000000000e+00  2.0e+00\n3.0e+00 -4.0e+00\n# the end\n", want: plainRows},
	{text: "v\n\"[1.5, 2]\"\n\"[3, -4]\"\n", want: plainRows},
	{text: "a, id, t\n1, x, y z\n", want: "x[1][t:string=y z]"},
	{text: "id,a\nx,1\ny,2\ntotal,4\n", want: "x[1]; y[2]; total[4]"},
	{text: "id,a\nx,1\ny,2\nTotal,3\n", want: "!(line 4): this row is the total"},
	{text: "1\n2\n", want: "[1]; [2]"},
	{text: "1,,NA\n", want: "[1 NaN NaN]"},
	{text: "id,a\n9007199254740993,1\n007,2\na/b c,3\nZoë,4\n'=1,5\n''-,6\n'x,7\n", want: "9007199254740993[1]; 007[2]; a/b c[3]; Zoë[4]; =1[5]; '-[6]; 'x[7]"},
	{text: ",a,b\nx,1,2\ny,3,4\n", want: "x[1 2]; y[3 4]"},
	{text: "a b\nx 1 2\ny 3 4\n", want: "x[1 2]; y[3 4]"},
	{text: "label,pixel1,pixel2\n7,1,2\n", want: "[1 2][label:int64=7]"},
	{text: "t,n,v\n\"a,\"\"b\"\"\nc\",1,\"[1.\n 2.]\"\n5\" disk,2.5,[3 4]\n", want: "[1 2][n:float64=1 t:string=a,\"b\"\nc]; [3 4][n:float64=2.5 t:string=5\" disk]"},
	{text: "x1,x2,ok,on,tags,zip\n1,2,True,2024-05-06,\"[\"\"a\"\"]\",01234\n", want: "[1 2][ok:bool=true on:time.Time=2024-05-06 00:00:00 +0000 UTC tags:[]string=[a] zip:string=01234]"},
	{text: "x1,x2,tel\n1,2,+4930123456\n", want: "[1 2][tel:string=+4930123456]"},
	{text: "a,on\n1,2024-05-06 07:08\n2,2024-05-06 07:08:09.5+00\n", want: "[1][on:time.Time=2024-05-06 07:08:00 +0000 UTC]; [2][on:time.Time=2024-05-06 07:08:09.5 +0000 UTC]"},
	{text: "b,c,a\n1,2,3\n", options: Options{Expected: []string{"a", "b"}}, want: "[3 1][c:int64=2]"},
	{text: "b,c,a\n1,2,3\n", options: Options{Columns: []string{"a", "b"}, ID: "c"}, want: "2[3 1]"},
	{text: "id,a\n1,2\n", options: Options{ID: NoID}, want: "[1 2]"},
	{text: "gene,s,t\nx,1,2\ny,3,4\n", options: Options{Transpose: true, Expected: []string{"y", "x"}}, want: "s[3 1]; t[4 2]"},
	{text: "0,1,2\n3,4,5\n", options: Options{Header: "no"}, want: "[0 1 2]; [3 4 5]"},
	{text: "a\tb\n1,234\t5\n", options: Options{Decimal: "comma"}, want: "[1.234 5]"},
	{text: "the 0.1 0.2\n, 1.0 2.0\n1990 3.0 4.0\n. . . 5.0 6.0\n\" 7.0 8.0\n", want: "the[0.1 0.2]; ,[1 2]; 1990[3 4]; . . .[5 6]; \"[7 8]"},
	{text: "2 2\n1 0.1 0.2 \nnew york 1 2 \n", want: "1[0.1 0.2]; new york[1 2]"},

	{text: "id,v\na,1.5;2.5;3.5;4.5\n", want: "a[1.5 2.5 3.5 4.5]"},
	{text: "Results, May\n1,5;2\n3,0;-4\n", want: plainRows},
	{text: ",Unnamed: 0,a,b\n0,0,1.5,2\n1,1,3,-4\n", want: plainRows},
	{text: "\"V1\" \"V2\"\n\"x\" 1.5 2\n\"y\" 3 4\n", want: "x[1.5 2]; y[3 4]"},
	{text: "CD4,CD8,IL2,IL6,ACTB\n1,2,3,4,5\n", want: "[1 2 3 4 5]"},
	{text: "y,w400,w410,w420\n1,2,3,4\n", want: "[2 3 4][y:int64=1]"},
	{text: "id,a,b,c\nid,2a,7a,9a\nx,1,2,3\n", want: "x[1 2 3]"},
	{text: "a,meta.n,meta.v,t,meta.t\n1,2,\"[3,4]\",x,y\n", want: "[1][meta.t:string=y n:int64=2 t:string=x v:string=[3,4]]"},
	{text: "title,a\n1984,1\nEmma,2\nDune,3\n", want: "[1][title:string=1984]; [2][title:string=Emma]; [3][title:string=Dune]"},

	{text: "a;b\n1.234;2,5\n2.345;3,5\n", want: `!"1.234" is not a number with a decimal comma`},
	{text: "a;b\n1.234,5;2,5\n2.345,5;3,5\n", want: "!save plain numbers"},
	{text: "a,b\n1,2\n2,3x\n3,4x\n", want: `!line 3: column "b": "3x" is not a number`},
	{text: "p1,p2,p3,p4\n1,x,3,4\n2,y,4,5\n", want: `!line 2: column "p2": "x" is not a number`},
	{text: "id,a,b,c\nx,ill,ill,ill\ny,1,2,3\n", want: `!"ill" is not a number`},
	{text: "400,410,420\n0.1,0.2,0.3\n0.4,0.5,0.6\n", want: "!--header"},
	{text: "1.5,2,2.5,3,3.5,4,4.5,5,5.5,6\n7,3,9,1,0,4,4,2,8,5\n", want: "!--header"},
	{text: "0,.5\n1,.5\n2,.5\n3,.5\n4,.5\n5,.5\n6,.5\n7,.5\n", want: "!--id 0"},
	{text: "3 2\na 0.1 0.2\n", want: "!claims 3 rows, but the file holds 1"},
	{text: "a 0.1 0.2\nb 0.1 0.2\nc 0.1 0.2 0.3\n", want: "!row 2 (line 3): the line has more than 2 values"},
	{text: "a,b\n1,2\n3,oops\n5,6\n", want: `!row 1 (line 3): column "b": "oops" is not a number`},
	{text: "a,b\n1,oops\n5,6\n", want: `!row 0 (line 2): column "b": "oops"`},
	{text: "1,oops\n5,6\n7,8\n", want: `!line 1: "oops" is not a number`},
	{text: "x1,x2,year\n1,2,2020\n1,2,2o21\n1,2,2022\n", want: `!column "year": "2o21"`},
	{text: "a,b\n1,2\n3\n5,6\n", want: "!row 1 (line 3): the row has 1 cells"},
	{text: "a,b\n1,2\n3,4,5\n5,6\n", want: "!the row has 3 cells"},
	{text: "a,b\n1,1e39\n", want: "!too large for float32"},
	{text: "a,b\n1,\"1,234.5\"\n", want: "!save plain numbers"},
	{text: "a,b\n1,2\n1,\"2\n", want: "!never closed"},
	{text: "0,1,2\n3,4,5\n", want: "!--header"},
	{text: "a\tb\n1,234\t5\n", want: "!--decimal comma"},
	{text: "name,2019,2020\nx,1,2\n", want: "!--header"},
	{text: "a,b,c\n1,2\n3,4\n", want: "!the row has 2 cells"},
	{text: "a,b\n1,?\n2,?\n3,4\n", want: `!"?" is not a number`},
	{text: "x,y,at\n1,2,\"52.1, 13.4\"\n", want: "!--columns"},
	{text: "a,a\n1,2\n", want: `!two columns are named "a"`},
	{text: "a,b\n", want: "!holds no rows"},
	{text: "id,a\nZo\xeb,1\n", want: "!not UTF-8"},
	{text: "id,v\nx,[1. 2. ... 3.]\n", want: "!cut short"},
	{text: "a,c\n1,2\n", options: Options{Expected: []string{"a", "b"}}, want: `!no column is named "b"`},
}

var jsonCases = []textCase{
	{text: "[[1.5,2],[3,-4]]", want: plainRows},
	{text: "[\n [\n  1.5,\n  2\n ],\n [3, -4e0]\n]\n", want: plainRows},
	{text: "[1.5,2]\r\n\r\n[3,-4]", want: plainRows},
	{text: `[{"a":1.5,"b":2},{"b":-4,"a":3}]`, want: plainRows},
	{text: `{"a":{"0":1.5,"1":3},"b":{"0":2,"1":-4}}`, want: plainRows},
	{text: `{"columns":["a","b"],"index":[0,1],"data":[[1.5,2],[3,-4]]}`, want: plainRows},
	{text: `{"model":"m","data":[{"embedding":[1.5,2]},{"embedding":[3,-4]}]}`, want: plainRows},
	{text: `{"0":{"0":1.5,"1":3},"1":{"0":2,"1":-4}}`, options: Options{Format: "json-columns"}, want: plainRows},
	{text: `{"embedding":["1.5","2"],"years":["2020"]}`, want: "[1.5 2][years:[]string=[2020]]"},
	{text: `{"vector":[1],"tags":["a",null]}`, want: `[1][tags:string=["a",null]]`},
	{text: "[1,null,NaN]", want: "[1 NaN NaN]"},
	{text: `{"cat":[1,2],"Zo\u00eb":[3,4]}`, want: "cat[1 2]; Zoë[3 4]"},
	{text: `{"cat":{"vector":[1,2],"legs":4}}`, want: "cat[1 2][legs:int64=4]"},
	{text: `{"ids":["a","b"],"embeddings":[[1],[2]]}`, want: "a[1]; b[2]"},
	{text: `{"id":["a","b"],"vector":[[1],[2]]}`, want: "a[1]; b[2]"},
	{text: `[["a",1,2]]`, options: Options{ID: "0"}, want: "a[1 2]"},
	{text: `{"id":9007199254740993,"embedding":[1],"n":1}` + "\n" + `{"embedding":[2],"n":2.5,"more":{"a": 1}}`, want: `9007199254740993[1][n:float64=1]; [2][more:string={"a":1} n:float64=2.5]`},
	{text: `{"id":"007","vector":[1],"meta":{"id":1,"f":1.0,"t":{"$time":"2024-05-06T07:08:09.000000001Z"},"l":[],"b":false,"s":"]"}}`, want: "007[1][b:bool=false f:float64=1 id:int64=1 l:[]string=[] s:string=] t:time.Time=2024-05-06 07:08:09.000000001 +0000 UTC]"},

	{text: "[1,2]\n[3]\n", want: "!row 1 (line 2): the vector has 1 values, but the first has 2"},
	{text: "[[1,2],\n[3,4]", want: "!truncated"},
	{text: "[[1,2],[3,,4]]", want: "!left out"},
	{text: `[[1,2],[3,"x"]]`, want: `!value 1: "x" is not a number`},
	{text: `{"vector":[1]}` + "\n" + `{"id":"a"}`, want: `!row 1 (line 2): the row has no "vector"`},
	{text: `{"vector":[1,2]}` + "\n" + `{"vector":null}`, want: `!row 1 (line 2): column "vector": the vector is missing`},
	{text: `{"a":[1],"b":[2],"id":"x"}` + "\n{}", want: "!--columns"},
	{text: `{"0":{"0":1.5,"1":3},"1":{"0":2,"1":-4}}`, want: "!--format json-columns"},
	{text: "[]", want: "!holds no rows"},
}

func TestTables(t *testing.T) { checkTexts(t, tableCases) }
func TestJSON(t *testing.T)   { checkTexts(t, jsonCases) }

func TestTextLimits(t *testing.T) {
	checkTexts(t, []textCase{
		{text: strings.Repeat("1,", MaxDim) + "1\n", want: "!over the limit of 65536"},
		{text: "[" + strings.Repeat("1,", MaxDim) + "1]\n", want: "!over the limit of 65536"},
		{text: strings.Repeat("[", 100), want: "!nested over the limit"},
	})
}

func TestAnEndlessRowIsRefusedEarly(t *testing.T) {
	for _, start := range []string{"", "id,v\na,\"["} {
		in := strings.NewReader(start + strings.Repeat("1.5 ", 4<<20))
		if got := transcript(in, Options{}); !strings.Contains(got, errManyColumns.Error()) || in.Len() < 8<<20 {
			t.Errorf("got %s, with %d bytes unread", got, in.Len())
		}
	}
}

func TestUTF16AndZstd(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("id\ta\r\nZoë\t1\r\n")
	if err != nil {
		t.Fatal(err)
	}
	packed := zstd.EncodeTo(nil, []byte(wide))
	for _, content := range [][]byte{[]byte(wide), packed} {
		if got := transcript(seekable(content), Options{}); got != "Zoë[1]" {
			t.Errorf("got %s", got)
		}
	}
	wantError(t, seekable(packed[:len(packed)-1]), "truncated")
}

func TestTableLayout(t *testing.T) {
	r, err := NewReader("f", strings.NewReader("May\n;id;kind;a;b\n0;x;cat;1,5;2\n"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := Layout{Format: "CSV", Dim: 2, Columns: []string{"a", "b"}, ID: "id", Meta: []string{"kind"},
		Notes: []string{`skipped the title "May"`, "decimal commas", `dropped the index column (--id "Unnamed: 0" keeps it)`}}
	if _, err := r.Read(); err != nil || r.Line() != 3 || !reflect.DeepEqual(r.Layout(), want) {
		t.Errorf("line %d, layout %+v, error %v", r.Line(), r.Layout(), err)
	}
}

func TestCellsPastTheFirstBlock(t *testing.T) {
	const rows = 3000
	long := "x1,x2,n,t\n" + strings.Repeat("1,2,3,\""+strings.Repeat("a", 400)+"\nb\"\n", rows)
	if got := transcript(strings.NewReader(long+"1,2,3.5,c\n"), Options{}); strings.Count(got, "n:float64") != rows+1 {
		t.Errorf("a late fraction leaves whole numbers in its column: %.100s", got)
	}
	checkTexts(t, []textCase{{text: long + "1,?,3,c\n", want: `!row 3000 (line 6002): column "x2": "?"`}})
}

func TestRowsOfAPipeArriveAtOnce(t *testing.T) {
	for _, lines := range [][]string{{"1,2\n", "3,4\n"}, {"a,b\n1,2\n", "3,4\n"}, {"[1,2]\n", "[3,4]\n"}, {`{"vector":[1,2]}` + "\n", `{"vector":[3,4]}` + "\n"}} {
		in, out := io.Pipe()
		stuck := time.AfterFunc(time.Minute, func() { out.CloseWithError(errors.New("the reader waits for more")) })
		var r *Reader
		for i, line := range lines {
			go func() { _, _ = io.WriteString(out, line) }()
			var err error
			if r == nil {
				if r, err = NewReader("f", in, Options{}); err != nil {
					t.Fatal(err)
				}
			}
			if record, err := r.Read(); err != nil || record.Vector[1] != float32(2*i+2) {
				t.Fatalf("%q gives %v, %v", line, record, err)
			}
		}
		stuck.Stop()
		_ = out.Close()
	}
}

func TestABadFirstCellInASlowPipe(t *testing.T) {
	in, out := io.Pipe()
	go func() { _, _ = io.WriteString(out, "a,b\n1,oops\n") }()
	r, err := NewReader("f", in, Options{})
	go func() {
		_, _ = io.WriteString(out, "2,3\n4,5\n")
		_ = out.Close()
	}()
	for err == nil {
		_, err = r.Read()
	}
	if !strings.Contains(err.Error(), `line 2, column "b": "oops"`) {
		t.Errorf("got %v", err)
	}
}

func agreeWithStrconv(t *testing.T, text string) {
	got, end, ok := decode.Decimal([]byte(text), 0, '.')
	if !ok {
		return
	}
	if want, err := strconv.ParseFloat(text[:end], 32); err != nil || math.Float32bits(got) != math.Float32bits(float32(want)) {
		t.Fatalf("%s gives %v, but strconv %v, %v", text, got, want, err)
	}
}

func TestDecimalsAreRoundedCorrectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		low := math.Float32frombits(random.Uint32())
		halfway := (float64(low) + float64(math.Nextafter32(low, 0))) / 2
		agreeWithStrconv(t, strconv.FormatFloat(halfway, 'e', random.IntN(22), 64))
		agreeWithStrconv(t, strconv.FormatFloat(random.NormFloat64()/100, 'f', random.IntN(24), 64))
	}
	if _, _, ok := decode.Decimal([]byte("-0.0012345678901234567"), 0, '.'); !ok {
		t.Error("an ordinary number takes the slow path")
	}
}

func FuzzDecimal(f *testing.F) {
	f.Add("-16777217.0e-0")
	f.Fuzz(agreeWithStrconv)
}

func fuzzText(f *testing.F, cases []textCase) {
	var seeds [][]byte
	for _, c := range cases {
		seeds = append(seeds, []byte(c.text))
	}
	fuzz(f, seeds...)
}

func FuzzTable(f *testing.F) { fuzzText(f, tableCases) }
func FuzzJSON(f *testing.F)  { fuzzText(f, jsonCases) }
