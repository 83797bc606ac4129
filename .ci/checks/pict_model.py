"""An independent parser of well-formed PICT models, with a backtracking solver."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, field

Row = dict[int, int]
# Evaluates a partial row. Returns None if its assigned cells do not determine the result.
Predicate = Callable[[Row], bool | None]
Operand = str | float

TOKEN = re.compile(
    r'\s*(\[(?:\\.|[^\]\\])*\]|"(?:\\.|[^"\\])*"|is(?:nega|posi)tive\s*\([^)]*\)'
    r"|if|then|else|and|or|not|in|like|[<>=]+|[-+.\d]+|[(){},;])",
    re.IGNORECASE,
)
RELATIONS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass
class Value:
    names: list[str]
    is_negative: bool


def negate(predicate: Predicate) -> Predicate:
    return lambda row: None if (result := predicate(row)) is None else not result


def combine_predicates(short_circuit_value: bool, predicates: list[Predicate]) -> Predicate:
    """Returns the OR of `predicates` if `short_circuit_value` is true, otherwise their AND."""

    def evaluate(row: Row) -> bool | None:
        results = [predicate(row) for predicate in predicates]
        return (
            short_circuit_value
            if short_circuit_value in results
            else None
            if None in results
            else not short_circuit_value
        )

    return evaluate


def make_membership_predicate(column: int, levels: set[int]) -> Predicate:
    return lambda row: row[column] in levels if column in row else None


def evaluate_relation(relation: str, left: Operand, right: Operand) -> bool:
    if relation == "like":
        pattern = re.escape(str(right)).replace(r"\*", ".*").replace(r"\?", ".")
        return re.fullmatch(pattern, str(left)) is not None
    if isinstance(left, float) and isinstance(right, float):
        return RELATIONS[relation]((left > right) - (left < right), 0)
    return RELATIONS[relation]((str(left) > str(right)) - (str(left) < str(right)), 0)


@dataclass
class Model:
    options: dict[str, str]
    names: list[str] = field(default_factory=list)
    values: list[list[Value]] = field(default_factory=list)
    sub_models: list[tuple[list[int], int | None]] = field(default_factory=list)
    rules: list[tuple[Predicate, set[int]]] = field(default_factory=list)

    def get_option_character(self, option: str, default: str) -> str:
        value = self.options.get(option, default)
        return {"space": " ", "tab": "\t"}.get(value, value)

    def fold_case(self, text: str) -> str:
        return text if "c" in self.options else text.upper()

    def find_column(self, name: str) -> int:
        return [self.fold_case(candidate) for candidate in self.names].index(self.fold_case(name))

    def list_operands(self, column: int) -> list[Operand]:
        try:
            return [float(value.names[0]) for value in self.values[column]]
        except ValueError:
            return [self.fold_case(value.names[0]) for value in self.values[column]]

    def parse(self, text: str) -> None:
        lines = [line for line in text.splitlines() if line.strip() and line.strip()[0] != "#"]
        while lines and not re.match(r"\s*(if\b(?!\s*[:,])|[\[(])", lines[0], re.IGNORECASE):
            line = lines.pop(0)
            (self.parse_sub_model if line.strip()[0] == "{" else self.parse_parameter)(line)
        ConstraintParser(self, TOKEN.findall(" ".join(lines))).parse()

    def parse_parameter(self, line: str) -> None:
        separator, negative_prefix = (
            self.get_option_character("d", ","),
            self.get_option_character("n", "~"),
        )
        name, rest = line.split(":" if ":" in line else separator, 1)
        values = []
        for text in map(str.strip, rest.split(separator)):
            if text[:1] + text[-1:] == "<>":
                values += self.values[self.find_column(text[1:-1])]
                continue
            text = re.sub(r"\(\s*0*[1-9][\d.]*\s*\)$", "", text).strip()
            first, *aliases = map(str.strip, text.split(self.get_option_character("a", "|")))
            values.append(
                Value(
                    [first.removeprefix(negative_prefix).strip(), *aliases],
                    first[:1] == negative_prefix,
                )
            )
        self.names.append(name.strip())
        self.values.append(values)

    def parse_sub_model(self, line: str) -> None:
        members, _, order = line.strip()[1:].partition("}")
        for separator in (",", self.get_option_character("d", ",")):
            try:
                columns = {
                    self.find_column(name.strip()) for name in members.strip().split(separator)
                }
            except ValueError:
                continue
            self.sub_models.append((sorted(columns), int(float(order.strip(" \t@") or 0)) or None))
            return

    def count_negatives(self, row: Row) -> int:
        return sum(self.values[column][level].is_negative for column, level in row.items())

    def is_satisfiable(self, row: Row, max_negatives: int) -> bool:
        """Returns whether `row` can be completed with at most `max_negatives` negative values."""
        max_steps = 200
        rules = list(self.rules)
        # A search that exceeds `max_steps` restarts, with the most recently violated rules first.
        while (result := self.search_completion(row, max_negatives, rules, [max_steps])) is None:
            max_steps *= 2
            rules = list(self.rules)
        return result

    def search_completion(
        self,
        row: Row,
        max_negatives: int,
        rules: list[tuple[Predicate, set[int]]],
        remaining_steps: list[int],
    ) -> bool | None:
        """Returns whether `row` can be completed, or None if `remaining_steps` is exhausted."""
        remaining_steps[0] -= 1
        if self.count_negatives(row) > max_negatives:
            return False
        undecided = []
        for rule in rules:
            result = rule[0](row)
            if result is False:
                self.rules.insert(0, self.rules.pop(self.rules.index(rule)))
                return False
            if result is None:
                undecided.append(rule)
        if not undecided:
            return True
        unassigned_columns = [columns - row.keys() for _, columns in undecided]
        column = min(
            next(
                (candidates for candidates in unassigned_columns if len(candidates) == 1),
                unassigned_columns[0],
            )
        )
        for level in range(len(self.values[column])):
            is_found = self.search_completion(
                row | {column: level}, max_negatives, undecided, remaining_steps
            )
            if is_found is not False or remaining_steps[0] < 0:
                return is_found or None
        return False


class ConstraintParser:
    def __init__(self, model: Model, tokens: list[str]) -> None:
        self.model, self.tokens = model, tokens[::-1]
        self.columns: set[int] = set()

    def consume_token(self, expected: str) -> bool:
        return bool(self.tokens) and self.tokens[-1].lower() == expected and bool(self.tokens.pop())

    def parse(self) -> None:
        while self.tokens:
            self.columns = set()
            is_conditional, predicate = self.consume_token("if"), self.parse_disjunction()
            if is_conditional and self.consume_token("then"):
                parts = [combine_predicates(True, [negate(predicate), self.parse_disjunction()])]
                if self.consume_token("else"):
                    parts.append(combine_predicates(True, [predicate, self.parse_disjunction()]))
                predicate = combine_predicates(False, parts)
            assert self.consume_token(";"), self.tokens[::-1]
            self.model.rules.append((predicate, self.columns))

    def parse_disjunction(self) -> Predicate:
        alternatives = [[self.parse_term()]]
        while (is_or := self.consume_token("or")) or self.consume_token("and"):
            if is_or:
                alternatives.append([])
            alternatives[-1].append(self.parse_term())
        terms = [
            parts[0] if len(parts) == 1 else combine_predicates(False, parts)
            for parts in alternatives
        ]
        return combine_predicates(True, terms)

    def parse_term(self) -> Predicate:
        if self.consume_token("not"):
            return negate(self.parse_term())
        if self.consume_token("("):
            inner = self.parse_disjunction()
            assert self.consume_token(")")
            return inner
        token = self.tokens.pop()
        return (
            self.parse_comparison(self.parse_parameter(token))
            if token[0] == "["
            else self.parse_function(token)
        )

    def parse_parameter(self, token: str) -> int:
        column = self.model.find_column(re.sub(r"\\(.)", r"\1", token[1:-1]))
        self.columns.add(column)
        return column

    def parse_function(self, token: str) -> Predicate:
        name = token.partition("(")[2][:-1].strip()
        predicates = []
        for column in [self.model.find_column(name)] if name else range(len(self.model.names)):
            self.columns.add(column)
            values = enumerate(self.model.values[column])
            predicates.append(
                make_membership_predicate(
                    column, {level for level, value in values if value.is_negative}
                )
            )
        negative = combine_predicates(True, predicates)
        return negative if token.lower().startswith("isnegative") else negate(negative)

    def parse_literal(self) -> Operand:
        token = self.tokens.pop()
        if token[0] != '"':
            return float(token)
        return self.model.fold_case(re.sub(r"\\(.)", r"\1", token[1:-1]))

    def parse_comparison(self, column: int) -> Predicate:
        if self.consume_token("not"):
            return negate(self.parse_comparison(column))
        relation, left = self.tokens.pop().lower(), self.model.list_operands(column)
        if self.tokens[-1][0] == "[":
            other = self.parse_parameter(self.tokens.pop())
            right = self.model.list_operands(other)
            return lambda row: (
                evaluate_relation(relation, left[row[column]], right[row[other]])
                if column in row and other in row
                else None
            )
        if relation == "in":
            literals = []
            while self.consume_token("{") or self.consume_token(","):
                literals.append(self.parse_literal())
            assert self.consume_token("}")
            return make_membership_predicate(
                column, {level for level, value in enumerate(left) if value in literals}
            )
        literal = self.parse_literal()
        return make_membership_predicate(
            column,
            {i for i, value in enumerate(left) if evaluate_relation(relation, value, literal)},
        )
