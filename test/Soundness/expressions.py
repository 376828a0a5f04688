"""Random integer expressions and conditions, with no memory access in them."""

from dataclasses import dataclass
from random import Random

# In the order of C's usual arithmetic conversions.
RANKS = ("int", "unsigned", "long long", "size_t")
TYPES = ("int",) * 8 + ("unsigned",) * 3 + ("long long", "size_t", "unsigned char", "short")
COMPARISONS = ("<", "<", "<", "<", "<=", "<=", ">", ">=", ">=", "==", "!=")
EDGES = ("127", "250", "255", "256", "65536", "2147483640", "2147483647")


@dataclass(frozen=True)
class Value:
    text: str
    type: str = "int"

    def __str__(self) -> str:
        return self.text


def common_type(*values: Value) -> str:
    return RANKS[max(RANKS.index(v.type) if v.type in RANKS else 0 for v in values)]


def cast(to: str, value: Value) -> Value:
    return value if value.type == to else Value(f"({to}){value}", to)


def binary(left: Value, symbol: str, right: Value | int) -> Value:
    right = Value(str(right)) if isinstance(right, int) else right
    kind = common_type(left) if symbol in ("<<", ">>") else common_type(left, right)
    return Value(f"({left} {symbol} {right})", kind)


def extreme(name: str, left: Value, right: Value) -> Value:
    kind = common_type(left, right)
    # Always cast: long long with size_t gives a third type, which is as wide.
    return Value(f"{name}(({kind}){left}, ({kind}){right})", kind)


class Expressions:
    def __init__(self, rng: Random, uniforms: list[Value], constant_bounds: float) -> None:
        self.rng = rng
        self.constant_bounds = constant_bounds
        self.uniforms = uniforms
        # The variables in scope. The last were declared or tested most recently.
        self.variables: list[Value] = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def constant(self) -> Value:
        return Value(str(self.rng.choice((0, 1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 31, 32))))

    def variable(self) -> Value:
        """Prefers recent ones, so that guards and loops bear on the accesses in them."""
        back = min(int(self.rng.expovariate(1.0)), len(self.variables) - 1)
        return self.variables[-1 - back]

    def uniform(self) -> Value:
        return self.rng.choice(self.uniforms)

    def bound(self) -> Value:
        """Something that is the same in all threads."""
        if self.chance(self.constant_bounds):
            return self.constant()
        if self.chance(0.75):
            return self.uniform()
        return binary(self.uniform(), self.rng.choice("+-*/"), self.operand(self.uniform()))

    def operand(self, otherwise: Value) -> Value:
        return Value(str(self.rng.randint(1, 5))) if self.chance(0.6) else otherwise

    def leaf(self) -> Value:
        return self.variable() if self.chance(0.5) else self.bound()

    def value(self, depth: int) -> Value:
        if depth == 0:
            return self.variable() if self.chance(0.93) else self.uniform()
        forms = (self.affine, self.division, self.bits, self.choice, self.conversion)
        return self.rng.choices(forms, (8, 3, 3, 3, 2))[0](self.value(depth - 1))

    def index(self) -> Value:
        return self.value(self.rng.choice((0, 0, 0, 1, 1, 1, 2, 2, 3)))

    def affine(self, x: Value) -> Value:
        match self.rng.randrange(7):
            case 0 | 1:
                return binary(x, self.rng.choice("+-"), self.operand(self.leaf()))
            case 2:
                return binary(x, self.rng.choice("+-*"), self.leaf())
            case 3:
                return binary(binary(self.bound(), "-", 1), "-", x)
            case 4:
                return binary(binary(self.variable(), "*", self.bound()), "+", x)
            case 5:
                return binary(binary(x, "*", self.bound()), "+", self.variable())
        return binary(x, "*", self.rng.choice((2, 3, 4, -1, -2)))

    def division(self, x: Value) -> Value:
        if self.chance(0.3):
            x = binary(x, "-", self.bound())
        by = Value(str(self.rng.choice((2, 3, 4, 7, 32, -3)))) if self.chance(0.6) else self.leaf()
        by = self.uniform() if by.text == "0" else by
        if self.chance(0.15):
            return binary(binary(binary(x, "%", by), "*", self.bound()), "+", binary(x, "/", by))
        return binary(x, self.rng.choice("/%"), by)

    def bits(self, x: Value) -> Value:
        match self.rng.randrange(7):
            case 0 | 1:
                return binary(x, "&", self.rng.choice((1, 3, 7, 31, 6, 12, 5, 255, -4, -32)))
            case 2:
                return binary(x, self.rng.choice("|^"), self.rng.choice((1, 2, 3, 5, 16, -1, -4)))
            case 3:
                return binary(x, self.rng.choice("&|^"), self.leaf())
            case 4:
                return binary(x, self.rng.choice(("<<", ">>")), binary(self.leaf(), "&", 3))
            case 5:
                return binary(x, "<<", self.rng.choice((1, 1, 2, 2, 30)))
        return binary(x, ">>", self.rng.choice((1, 2, 5, 28)))

    def choice(self, x: Value) -> Value:
        match self.rng.randrange(7):
            case 0 | 1:
                return extreme(self.rng.choice(("min", "min", "max")), x, self.leaf())
            case 2:
                return extreme("min", extreme("max", x, Value("0")), binary(self.bound(), "-", 1))
            case 3:
                return Value(f"abs({cast('int', binary(x, '-', self.bound()))})")
            case 4:
                y = self.bound()
                test = f"{x} {self.rng.choice(COMPARISONS)} {y}"
                y = binary(y, "+", self.rng.choice((0, 0, 1, -1)))
                return Value(f"({test} ? {x} : {y})", common_type(x, y))
            case 5:
                return binary(x, "+", Value(f"({self.comparison()})"))
        y = self.leaf()
        return Value(f"({self.comparison()} ? {x} : {y})", common_type(x, y))

    def conversion(self, x: Value) -> Value:
        match self.rng.randrange(5):
            case 0:
                # Wraps on purpose, to just below where it started.
                return binary(cast("unsigned", x), "+", Value("4294967294u", "unsigned"))
            case 1:
                x = binary(x, self.rng.choice("+-*"), Value(self.rng.choice(EDGES)))
            case 2:
                x = binary(x, "-", self.bound())
        return cast(self.rng.choice((*RANKS, "unsigned char", "unsigned char", "short")), x)

    def comparison(self) -> str:
        subject = self.variable()
        left = subject if self.chance(0.7) else self.affine(subject)
        if self.chance(0.05):
            left = self.value(1)
        right = self.bound() if self.chance(0.85) else self.variable()
        self.variables.append(subject)
        if self.chance(0.12):
            return f"{cast('unsigned', left)} < {cast('unsigned', right)}"
        if self.chance(0.15):
            left, right = right, left
        return f"{left} {self.rng.choice(COMPARISONS)} {right}"

    def condition(self) -> str:
        match self.rng.randrange(12):
            case 0 | 1:
                return f"{self.comparison()} && {self.comparison()}"
            case 2:
                return f"{self.comparison()} || {self.comparison()}"
            case 3:
                return f"({self.comparison()}) {self.rng.choice('&|^')} ({self.comparison()})"
            case 4:
                return f"!({self.condition()})"
            case 5:
                x = self.variable()
                return f"{x} >= 0 && {x} < {self.bound()}"
        return self.comparison()
