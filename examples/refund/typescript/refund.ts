#!/usr/bin/env node
import { CallFailure, listen, program } from "@remit/sdk";
import { z } from "zod";

const DAY = 24 * 60 * 60 * 1000;
/** The most that may be paid with no person, in each currency's smallest unit. */
const LIMITS: Record<string, number> = { USD: 10_000, EUR: 10_000, GBP: 10_000 };

const Item = z.object({
  id: z.string(),
  name: z.string(),
  amount: z.int().positive(),
  finalSale: z.boolean().default(false),
  refunded: z.boolean().default(false),
});
const Order = z.object({
  id: z.string(),
  currency: z.string().regex(/^[A-Z]{3}$/),
  deliveredAt: z.iso.datetime({ offset: true }),
  items: z.array(Item).refine((items) => new Set(items.map(({ id }) => id)).size === items.length, "an id is repeated"),
});
const Request = z.object({ message: z.string().min(1), order: Order });
const Triage = z.object({ verdict: z.enum(["REFUND", "UNSURE", "NOT_A_REFUND"]), reason: z.string() });
const Found = z.object({ verdict: z.enum(["FOUND", "UNSURE"]), ids: z.array(z.string()) });

function refusal(item: z.infer<typeof Item>, reason: string, age: number): string | undefined {
  if (item.refunded) return "It has been refunded already.";
  if (age > 30 * DAY) return "It was delivered more than 30 days ago.";
  if (age < 0 && reason === "not-delivered") return "It is not due yet.";
  if (item.finalSale && reason === "unwanted") return "It was a final sale.";
  return undefined;
}

const refund = program({ name: "refund", version: "1", input: Request }, async (ctx, { message, order }) => {
  const age = ctx.now.getTime() - Date.parse(order.deliveredAt);
  const { verdict, reason } = await ctx.agent("triage", { message }, Triage);
  if (verdict === "NOT_A_REFUND") return { verdict, refunded: [], refusals: {} };

  // The model is not shown the amounts, and cannot name one.
  const found = await ctx.agent("find", { message, items: order.items.map(({ id, name }) => ({ id, name })) }, Found);
  const asked = order.items.filter(({ id }) => found.ids.includes(id));
  const due = [];
  const refusals: Record<string, string> = {};
  for (const item of asked) {
    const why = refusal(item, reason, age);
    if (why) refusals[item.id] = why;
    else due.push(item);
  }
  if (due.length === 0) return { verdict: asked.length > 0 ? "DECLINED" : "NO_ITEMS", refunded: [], refusals };

  // Earlier refunds count too, so that a large one cannot be had in small parts.
  const total = [...due, ...order.items.filter((item) => item.refunded)].reduce((sum, item) => sum + item.amount, 0);
  if (total > (LIMITS[order.currency] ?? 0) || verdict === "UNSURE" || found.verdict === "UNSURE") {
    try {
      await ctx.approval("approve", { message, reason, items: due, currency: order.currency, total });
    } catch (error) {
      if (error instanceof CallFailure) return { verdict: "NOT_APPROVED", refunded: [], refusals };
      throw error;
    }
  }

  const payments = await Promise.allSettled(
    due.map(({ id, amount }) =>
      ctx.effect("pay", { order: order.id, item: id, amount, currency: order.currency, reason }),
    ),
  );
  const refunded = due.filter((_, at) => payments[at]?.status === "fulfilled").map(({ id }) => id);
  if (refunded.length === 0) return { verdict: "NOT_PAID", refunded, refusals };
  return { verdict: refunded.length < asked.length ? "PARTLY_REFUNDED" : "REFUNDED", refunded, refusals };
});

await listen([refund]);
