package explorer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"
	"pgregory.net/rapid"

	"github.com/berth/berth/command"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "15") // Its values are large.
	m.Run()
}

// rowOf draws a row of NULLs and of texts of about the sizes, in bytes.
func rowOf(t *rapid.T, width int, sizes ...int) [][]byte {
	row := make([][]byte, width)
	for i := range row {
		if unit := rapid.SampledFrom([]string{"x", "é🦀", `"\`, "<\x01", ""}).Draw(t, "unit"); unit != "" {
			row[i] = append([]byte{}, strings.Repeat(unit, rapid.SampledFrom(sizes).Draw(t, "size")/len(unit))...)
		}
	}
	return row
}

func TestSheetFitsAReplyAndOwnsUpToEachLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, width := newSheet(Source{}, 3, func(text string) string { return text }), rapid.IntRange(1, 3).Draw(t, "width")
		var given [][][]byte
		for range rapid.IntRange(1, 4).Draw(t, "rows") {
			given = append(given, rowOf(t, width, 0, 6, 60_000, longestValue+6))
			s.add(given[len(given)-1])
		}
		once, _ := json.Marshal(s.Result)
		twice, _ := json.Marshal(string(once))
		if len(once)+len(twice) >= command.MaxReplyBytes || s.Truncated != (len(s.Rows) < len(given) || len(s.Cut) > 0) || len(s.Rows) == 0 {
			t.Fatalf("%d and %d bytes, %d of %d rows, cut %v, truncated %t", len(once), len(twice), len(s.Rows), len(given), s.Cut, s.Truncated)
		}
		for r, row := range s.Rows {
			for c, got := range row {
				want, cut := given[r][c], r == len(s.Rows)-1 && slices.Contains(s.Cut, c)
				if (got == nil) != (want == nil) || got != nil && (!utf8.ValidString(*got) || !bytes.HasPrefix(want, []byte(*got)) || cut != (len(*got) < len(want))) {
					t.Fatalf("row %d, column %d is wrong", r, c)
				}
			}
		}
	})
}

func TestClippedPostgresRowsKeepTheirBeginnings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := rowOf(t, 3, 0, 6, valueSample, 2*valueSample)
		whole, _ := (&pgproto3.DataRow{Values: row}).Encode(nil)
		for i := range row {
			row[i] = row[i][:min(len(row[i]), valueSample)]
		}
		want, _ := (&pgproto3.DataRow{Values: row}).Encode(nil)
		if got, err := nextPostgres(bufio.NewReader(bytes.NewReader(whole))); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes, want %d: %v", len(got), len(want), err)
		}
		if _, err := nextPostgres(bufio.NewReader(bytes.NewReader(whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "end")]))); err == nil {
			t.Fatal("half a row was taken for one")
		}
	})
}

// A row that fills its last packet is followed by an empty one.
func TestClippedMySQLRowThatFillsAPacket(t *testing.T) {
	const size = largestMessage - 5
	wire := append([]byte("\xff\xff\xff\x07\xfb"), binary.LittleEndian.AppendUint32(nil, size<<8|0xfd)...)
	in := bufio.NewReader(bytes.NewReader(slices.Concat(wire, make([]byte, size), []byte("\x00\x00\x00\x08next"))))
	got, err := nextMySQL(in)
	if rest, _ := in.Peek(4); err != nil || packetLength(got) != 5+valueSample || len(got) != 9+valueSample || string(rest) != "next" {
		t.Errorf("got %d bytes, before %q: %v", len(got), rest, err)
	}
}

func TestMySQLReads(t *testing.T) {
	for sql, want := range map[string]bool{
		"select 1": true, " ((SELECT 1))": true, "/**/ # a\n-- b\n/* c ** d */WITH t AS (SELECT 1) TABLE t": true, "desc t": true,
		"/* SELECT */ DO 1": false, "/* a */ DO /* b */ SELECT": false, "-- SELECT\nDO 1": false, "# a\rSELECT\nDO 1": false,
		"/*! DO */ SELECT": false, "/*M! DO */ SELECT": false, "selected: LOOP": false, "select$: LOOP": false, "showé: LOOP": false,
	} {
		if mysqlReads(sql) != want {
			t.Errorf("%q: want %t", sql, want)
		}
	}
}

func TestLogins(t *testing.T) {
	postgres, mysql := variables.postgresLogin, variables.mysqlLogin
	for _, test := range []struct {
		of       func(variables) login
		declared string
		want     login
	}{
		{postgres, "PGUSER=x PGPASSWORD=x", login{"postgres", "", ""}},
		{postgres, "POSTGRES_USER=u POSTGRES_PASSWORD=p POSTGRES_DB=d", login{"u", "p", "d"}},
		{postgres, "POSTGRESQL_USERNAME=u POSTGRESQL_PASSWORD=p POSTGRESQL_POSTGRES_PASSWORD=s POSTGRESQL_DATABASE=d", login{"postgres", "s", "d"}},
		{mysql, "MYSQL_USER=u MYSQL_PASSWORD=p MYSQL_ROOT_PASSWORD=r MYSQL_DATABASE=d", login{"root", "r", "d"}},
		{mysql, "MARIADB_USER=u MARIADB_PASSWORD=p", login{"u", "p", ""}},
		{mysql, "MYSQL_USER=u MYSQL_PASSWORD=p MYSQL_ALLOW_EMPTY_PASSWORD=1", login{"root", "", ""}},
	} {
		if got := test.of(strings.Fields(test.declared)); got != test.want {
			t.Errorf("%s: got %v", test.declared, got)
		}
	}
}
