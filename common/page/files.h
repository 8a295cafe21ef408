/* The files of this folder, each as X(stem, extension). The recommender embeds those of the page,
 * and the client those of the report. */
#ifndef BLINDPICK_PAGE_FILES_H
#define BLINDPICK_PAGE_FILES_H

// clang-format off
/* What draws an answer. None of it asks the recommender for anything. */
#define EACH_SHARED_FILE(X)                                                                        \
    X(icon, svg) X(base, css) X(cards, css) X(plots, css) X(print, css)                            \
    X(answer, js) X(dom, js) X(facts, js) X(findings, js) X(format, js) X(glossary, js)            \
    X(passage, js) X(pick, js) X(prices, js) X(progress, js) X(ranking, js) X(revealed, js)        \
    X(bar, js) X(groups, js) X(save, js) X(scale, js) X(verdict, js) X(widgets, js)

#define EACH_PAGE_FILE(X)                                                                          \
    X(api, js) X(checking, js) X(controls, js) X(experiment, js) X(export, js) X(list, js)         \
    X(main, js) X(mend, js) X(newer, js) X(problem, js) X(question, js) X(tokens, js)              \
    X(uncounted, js) X(upload, js) X(upload_options, js) X(upload_preview, js)

#define EACH_REPORT_FILE(X) X(audit, js) X(method, js) X(report, js)
// clang-format on

#endif
