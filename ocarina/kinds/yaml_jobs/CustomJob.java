package com.github.datnguyenzzz.Interfaces;

/** The interface that action files written for AWSCronJobScheduler implement. */
public interface CustomJob {
    void execute() throws Exception;
}
