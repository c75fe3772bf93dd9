"""Tables of TPC-H's shape and proportions, with the columns that its queries read.

The rows are made in SQL, from their numbers alone, so both servers get the same ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass

ROWS_PER_STATEMENT = 100_000
MOST_LINES = 7  # Of an order.
NATIONS = (
    "ALGERIA|ARGENTINA|BRAZIL|CANADA|EGYPT|ETHIOPIA|FRANCE|GERMANY|INDIA|INDONESIA|IRAN|IRAQ|JAPAN|"
    "JORDAN|KENYA|MOROCCO|MOZAMBIQUE|PERU|CHINA|ROMANIA|SAUDI ARABIA|VIETNAM|RUSSIA|BRITAIN|USA"
)
COLOURS = "green|forest|azure|beige|coral|cream|ivory|khaki|lemon|linen|navy|olive|peach|plum|rose"
PRIME = 2**31 - 1

SCHEMA = [
    "CREATE TABLE region (r_regionkey integer PRIMARY KEY, r_name text)",
    "CREATE TABLE nation (n_nationkey integer PRIMARY KEY, n_name text, n_regionkey integer)",
    "CREATE TABLE supplier (s_suppkey integer PRIMARY KEY, s_name text, s_nationkey integer,"
    " s_acctbal numeric(12,2), s_comment text)",
    "CREATE TABLE part (p_partkey integer PRIMARY KEY, p_name text, p_brand text, p_type text,"
    " p_size integer, p_container text)",
    "CREATE TABLE partsupp (ps_partkey integer, ps_suppkey integer, ps_availqty integer,"
    " ps_supplycost numeric(12,2), PRIMARY KEY (ps_partkey, ps_suppkey))",
    "CREATE TABLE customer (c_custkey integer PRIMARY KEY, c_name text, c_nationkey integer,"
    " c_phone text, c_acctbal numeric(12,2), c_mktsegment text)",
    "CREATE TABLE orders (o_orderkey bigint PRIMARY KEY, o_custkey integer, o_orderstatus text,"
    " o_totalprice numeric(12,2), o_orderdate date, o_orderpriority text, o_shippriority integer,"
    " o_comment text)",
    "CREATE TABLE lineitem (l_orderkey bigint, l_linenumber integer, l_partkey integer,"
    " l_suppkey integer, l_quantity numeric(12,2), l_extendedprice numeric(12,2),"
    " l_discount numeric(12,2), l_tax numeric(12,2), l_returnflag text, l_linestatus text,"
    " l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct text,"
    " l_shipmode text, PRIMARY KEY (l_orderkey, l_linenumber))",
]


def below(limit: int, salt: int, of: str = "i") -> str:
    """An integer from 0 that looks random. Each salt gives an unrelated one."""
    mixed = f"((({of})::bigint * 48271 + {salt * 69_621_337}) % {PRIME})"
    return f"({mixed} * {mixed} % {PRIME} % {limit})::integer"


def one_of(choices: str, salt: int, of: str = "i") -> str:
    return f"split_part('{choices}', '|', 1 + {below(choices.count('|') + 1, salt, of)})"


def money(least: int, most: int, salt: int, of: str = "i") -> str:
    return f"{least} + {below((most - least) * 100, salt, of)} * 0.01"


def order_date(order: str) -> str:
    return f"(DATE '1992-01-01' + {below(2406, 20, order)})"


def insert(table: str, columns: list[str], first: int, last: int, rest: str = "") -> str:
    numbers = f"generate_series({first}, {last}) i"
    return f"INSERT INTO {table} SELECT {', '.join(columns)} FROM {numbers}{rest}"


def in_pieces(count: int, rows_each: int = 1) -> Iterator[tuple[int, int]]:
    step = ROWS_PER_STATEMENT // rows_each
    for first in range(1, count + 1, step):
        yield first, min(first + step - 1, count)


@dataclass(frozen=True)
class Shop:
    scale: float

    @property
    def suppliers(self) -> int:
        return int(10_000 * self.scale)

    @property
    def parts(self) -> int:
        return int(200_000 * self.scale)

    @property
    def customers(self) -> int:
        return int(150_000 * self.scale)

    @property
    def orders(self) -> int:
        return int(1_500_000 * self.scale)

    def load(self) -> Iterator[str]:
        yield from SCHEMA
        regions = "split_part('AFRICA|AMERICA|ASIA|EUROPE|MIDDLE EAST', '|', i + 1)"
        yield insert("region", ["i", regions], 0, 4)
        yield insert("nation", ["i", f"split_part('{NATIONS}', '|', i + 1)", "i % 5"], 0, 24)
        comment = f"CASE {below(2000, 3)} WHEN 0 THEN 'Customer has Complaints' ELSE 'prompt' END"
        supplier = ["i", "'Supplier#' || i", below(25, 1), money(-999, 9999, 2), comment]
        yield insert("supplier", supplier, 1, self.suppliers)
        for first, last in in_pieces(self.parts, rows_each=4):
            yield from self._add_parts(first, last)
        for first, last in in_pieces(self.customers):
            yield self._add_customers(first, last)
        for first, last in in_pieces(self.orders, rows_each=4):
            yield from self.add_orders(first, last)

    def add_orders(self, first: int, last: int) -> list[str]:
        date = order_date("i")
        order = [
            "i",
            f"1 + {below(self.customers * 2 // 3, 21)} * 3 / 2",  # A third never order.
            f"CASE WHEN {date} < DATE '1995-04-01' THEN 'F' ELSE 'O' END",
            money(900, 450_000, 22),
            date,
            one_of("1-URGENT|2-HIGH|3-MEDIUM|4-NOT SPECIFIED|5-LOW", 23),
            "0",
            f"CASE {below(100, 24)} WHEN 0 THEN 'has special packing requests' ELSE 'none' END",
        ]
        return [insert("orders", order, first, last), self._add_lines(first, last)]

    @staticmethod
    def remove_orders(first: int, last: int) -> list[str]:
        return [
            f"DELETE FROM lineitem WHERE l_orderkey BETWEEN {first} AND {last}",
            f"DELETE FROM orders WHERE o_orderkey BETWEEN {first} AND {last}",
        ]

    def _supplier_of(self, part: str, choice: str) -> str:
        return f"1 + ({part} + {choice} * {self.suppliers // 4}) % {self.suppliers}"

    def _add_parts(self, first: int, last: int) -> list[str]:
        kinds = ["STANDARD|SMALL|MEDIUM|LARGE|ECONOMY|PROMO", "ANODIZED|PLATED|POLISHED|BRUSHED"]
        kinds.append("TIN|NICKEL|BRASS|STEEL|COPPER")
        part = [
            "i",
            f"{one_of(COLOURS, 4)} || ' ' || {one_of(COLOURS, 5)}",
            f"'Brand#' || (1 + {below(5, 6)}) || (1 + {below(5, 7)})",
            " || ' ' || ".join(one_of(words, 8 + place) for place, words in enumerate(kinds)),
            f"1 + {below(50, 11)}",
            f"{one_of('SM|MED|LG|JUMBO|WRAP', 12)} || ' ' ||"
            f" {one_of('CASE|BOX|BAG|JAR|PKG|PACK|CAN|DRUM', 13)}",
        ]
        each = "i * 4 + n"
        supply = ["i", self._supplier_of("i", "n"), below(9999, 14, each), money(1, 999, 15, each)]
        return [
            insert("part", part, first, last),
            insert("partsupp", supply, first, last, ", generate_series(0, 3) n"),
        ]

    @staticmethod
    def _add_customers(first: int, last: int) -> str:
        customer = [
            "i",
            "'Customer#' || i",
            below(25, 16),
            f"(10 + {below(25, 16)}) || '-555-' || (1000 + {below(9000, 17)})",
            money(-999, 9999, 18),
            one_of("AUTOMOBILE|BUILDING|FURNITURE|MACHINERY|HOUSEHOLD", 19),
        ]
        return insert("customer", customer, first, last)

    def _add_lines(self, first: int, last: int) -> str:
        each = "i * 8 + n"
        part = f"(1 + {below(self.parts, 26, each)})"
        quantity = f"(1 + {below(50, 28, each)})"
        shipped = f"({order_date('i')} + 1 + {below(121, 31, each)})"
        is_closed = f"{shipped} <= DATE '1995-06-17'"
        line = [
            "i",
            "n",
            part,
            self._supplier_of(part, below(4, 27, each)),
            quantity,
            f"{quantity} * (900 + {part} % 1000)",
            f"{below(11, 29, each)} * 0.01",
            f"{below(9, 30, each)} * 0.01",
            f"CASE WHEN {is_closed} THEN {one_of('R|A', 32, each)} ELSE 'N' END",
            f"CASE WHEN {is_closed} THEN 'F' ELSE 'O' END",
            shipped,
            f"{order_date('i')} + 30 + {below(61, 33, each)}",
            f"{shipped} + 1 + {below(30, 34, each)}",
            one_of("DELIVER IN PERSON|COLLECT COD|NONE|TAKE BACK RETURN", 35, each),
            one_of("REG AIR|AIR|RAIL|SHIP|TRUCK|MAIL|FOB", 36, each),
        ]
        lines = f", generate_series(1, {MOST_LINES}) n WHERE n <= 1 + {below(MOST_LINES, 25)}"
        return insert("lineitem", line, first, last, lines)
