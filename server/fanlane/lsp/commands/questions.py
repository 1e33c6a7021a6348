"""The question that parts a run's best lanes."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.model.errors import UsageError
from fanlane.protocol import commands, wire
from fanlane.service.review import questions
from fanlane.service.review.comparing import ranking
from fanlane.views import markdown
from fanlane.views import questions as view
from fanlane.views.comparison import headline
from fanlane.views.next_steps import as_actions


@in_thread
def question(call: Call, params: commands.QuestionParams) -> wire.Reply:
    context, run = call.context, call.find(params)
    if params.undo and params.answer:
        raise UsageError("Either give an answer or take one back.")
    if params.answer:
        done = questions.settle(context, run, params.answer, params.about)
        reply, ways = view.answered(done, headline(done.run, done.ranking))
        # The test's hunk may hold more than the test, so the user sees it first.
        offered = [each.model_copy(update={"confirm": each.id == "accept"}) for each in as_actions(ways)]
        return reply.model_copy(update={"actions": offered})
    if params.undo:
        run, _ = questions.take_back(context, run)
        return wire.Reply(message=f"The answer is taken back. {headline(run, ranking(context, run))}")
    ranked = ranking(context, run)
    if not (asked := view.question(run, ranked)):
        return wire.Reply(message=questions.no_question(run, ranked))
    page = markdown.page(f"The question of run {run.id}", *view.in_markdown(asked))
    return wire.Reply(message=asked.text, document=page, actions=asked.answers)
