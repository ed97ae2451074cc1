import asyncio
from datetime import timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, PositiveInt, field_validator

from remit import CallFailure, Context, listen, program

# The most that may be paid with no person, in each currency's smallest unit.
LIMITS = {"USD": 10_000, "EUR": 10_000, "GBP": 10_000}


class Item(BaseModel):
    id: str
    name: str
    amount: PositiveInt
    final_sale: bool = Field(False, alias="finalSale")
    refunded: bool = False


class Order(BaseModel):
    id: str
    currency: str = Field(pattern="^[A-Z]{3}$")
    delivered_at: AwareDatetime = Field(alias="deliveredAt")
    items: list[Item]

    @field_validator("items")
    @classmethod
    def distinct(cls, items: list[Item]) -> list[Item]:
        if len({item.id for item in items}) < len(items):
            raise ValueError("an id is repeated")
        return items


class Request(BaseModel):
    message: str = Field(min_length=1)
    order: Order


class Triage(BaseModel):
    verdict: Literal["REFUND", "UNSURE", "NOT_A_REFUND"]
    reason: str


class Found(BaseModel):
    verdict: Literal["FOUND", "UNSURE"]
    ids: list[str]


class Outcome(BaseModel):
    verdict: str
    refunded: list[str] = []
    refusals: dict[str, str] = {}


def refusal(item: Item, reason: str, age: timedelta) -> str | None:
    if item.refunded:
        return "It has been refunded already."
    if age > timedelta(days=30):
        return "It was delivered more than 30 days ago."
    if age < timedelta() and reason == "not-delivered":
        return "It is not due yet."
    if item.final_sale and reason == "unwanted":
        return "It was a final sale."
    return None


@program(name="refund", version="1")
async def refund(ctx: Context, request: Request) -> Outcome:
    message, order = request.message, request.order
    age = ctx.now - order.delivered_at
    triage = await ctx.agent("triage", {"message": message}, Triage)
    if triage.verdict == "NOT_A_REFUND":
        return Outcome(verdict="NOT_A_REFUND")

    # The model is not shown the amounts, and cannot name one.
    names = [{"id": item.id, "name": item.name} for item in order.items]
    found = await ctx.agent("find", {"message": message, "items": names}, Found)
    asked = [item for item in order.items if item.id in found.ids]
    refusals = {item.id: why for item in asked if (why := refusal(item, triage.reason, age))}
    due = [item for item in asked if item.id not in refusals]
    if not due:
        return Outcome(verdict="DECLINED" if asked else "NO_ITEMS", refusals=refusals)

    # Earlier refunds count too, so that a large one cannot be had in small parts.
    total = sum(item.amount for item in order.items if item in due or item.refunded)
    common = {"currency": order.currency, "reason": triage.reason}
    if total > LIMITS.get(order.currency, 0) or "UNSURE" in (triage.verdict, found.verdict):
        try:
            await ctx.approval("approve", {"message": message, "items": due, "total": total, **common})
        except CallFailure:
            return Outcome(verdict="NOT_APPROVED", refusals=refusals)

    payments = await asyncio.gather(
        *(ctx.effect("pay", {"order": order.id, "item": item.id, "amount": item.amount, **common}) for item in due),
        return_exceptions=True,
    )
    refunded = [item.id for item, payment in zip(due, payments, strict=True) if not isinstance(payment, CallFailure)]
    if not refunded:
        return Outcome(verdict="NOT_PAID", refusals=refusals)
    verdict = "PARTLY_REFUNDED" if len(refunded) < len(asked) else "REFUNDED"
    return Outcome(verdict=verdict, refunded=refunded, refusals=refusals)


def main() -> None:
    listen([refund])
