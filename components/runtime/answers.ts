/** Remembers answers, so that each question is asked once however many callers have it. */
export class Answers {
  private readonly byQuestion = new Map<string, Promise<unknown>>();

  once<T>(question: string, ask: () => Promise<T>): Promise<T> {
    if (!this.byQuestion.has(question)) this.byQuestion.set(question, ask());
    return this.byQuestion.get(question) as Promise<T>;
  }
}
